cmake_minimum_required(VERSION 3.25)
project(shallow_water CXX)
include(../common/Example.cmake)

if(DEFINED SHARDGRAD_MPI AND NOT SHARDGRAD_MPI)
  return()
endif()
add_subdirectory(solver)

add_executable(shallow_water main.cpp)
target_link_libraries(shallow_water PRIVATE flow)
shardgrad_differentiate(shallow_water model.h)
use_example_common(shallow_water)
