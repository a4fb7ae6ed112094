# A project that was not written for shardgrad, with each kind of library.
cmake_minimum_required(VERSION 3.25)
project(libraries C CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(shardgrad REQUIRED)
endif()

add_executable(libraries main.cpp)
shardgrad_differentiate(libraries model.h OPTIONS ${LIBRARIES_OPTIONS})

add_subdirectory(core)
add_subdirectory(parts)
target_link_libraries(libraries PRIVATE libraries::core libraries_gain libraries_objects)

# A second program needs thunks in the same files, and in a source that has entry points of its own.
add_executable(libraries_second second.cpp)
shardgrad_differentiate(libraries_second second.h offset.cpp)
target_link_libraries(libraries_second PRIVATE libraries::core)
