# Takes shardgrad in with FetchContent, and fails if that changes anything of its own.
cmake_minimum_required(VERSION 3.25)
project(parent CXX)
enable_testing()

function(describe_settings result)
  foreach(name CMAKE_BUILD_TYPE CMAKE_CXX_FLAGS CMAKE_CXX_STANDARD CMAKE_CXX_EXTENSIONS CMAKE_MODULE_PATH
               CMAKE_EXPORT_COMPILE_COMMANDS CMAKE_INSTALL_PREFIX CMAKE_INSTALL_LIBDIR CMAKE_RUNTIME_OUTPUT_DIRECTORY
               CMAKE_POSITION_INDEPENDENT_CODE BUILD_SHARED_LIBS BUILD_TESTING)
    string(APPEND settings "${name}=${${name}}\n")
  endforeach()
  foreach(name COMPILE_OPTIONS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES)
    get_directory_property(value ${name})
    string(APPEND settings "${name}=${value}\n")
  endforeach()
  set(${result} "${settings}" PARENT_SCOPE)
endfunction()

include(FetchContent)
FetchContent_Declare(shardgrad GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
describe_settings(before)
FetchContent_MakeAvailable(shardgrad)
describe_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "The settings changed from\n${before}to\n${after}")
endif()

# Stands in for the subproject's own tool, which would take minutes to compile again.
if(NOT SHARDGRAD_TOOL)
  add_executable(shardgrad::shardgrad IMPORTED)
  set_target_properties(shardgrad::shardgrad PROPERTIES IMPORTED_LOCATION "${PREBUILT_TOOL}")
endif()
add_subdirectory(../simple simple)
