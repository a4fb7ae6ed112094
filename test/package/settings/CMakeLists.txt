# Sets macros and flags in each way that CMake has, some of them after shardgrad_differentiate.
cmake_minimum_required(VERSION 3.25)
project(settings CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(shardgrad REQUIRED)
endif()
find_package(OpenMP REQUIRED)
find_package(Eigen3 REQUIRED)

add_executable(settings main.cpp model.cpp)
shardgrad_differentiate(settings model.cpp)

add_library(settings_used INTERFACE)
target_compile_definitions(settings_used INTERFACE FROM_LINKED_TARGET)
target_link_libraries(settings PRIVATE settings_used OpenMP::OpenMP_CXX Eigen3::Eigen)
target_compile_definitions(settings PRIVATE $<$<COMPILE_LANGUAGE:CXX>:FROM_EXPRESSION> [[AWKWARD_TEXT="$a \\ b"]])
target_compile_options(settings PRIVATE -O0 -march=native -funsigned-char "SHELL:-D FROM_SHELL" -Wp,-DFROM_WP
                                        "SHELL:-include \"${CMAKE_CURRENT_SOURCE_DIR}/forced.h\""
                                        "@${CMAKE_CURRENT_SOURCE_DIR}/flags.rsp")
target_precompile_headers(settings PRIVATE precompiled.h)
set_target_properties(settings PROPERTIES COMPILE_FLAGS -DFROM_COMPILE_FLAGS CXX_STANDARD 23)
set_source_files_properties(model.cpp PROPERTIES COMPILE_DEFINITIONS FROM_SOURCE)
add_compile_definitions(FROM_DIRECTORY)
string(APPEND CMAKE_CXX_FLAGS " -D FROM_VARIABLE")
