cmake_minimum_required(VERSION 3.25)
project(catchment CXX)
include(../common/Example.cmake)

add_subdirectory(hydrology)

add_executable(catchment main.cpp gauges.cpp)
target_link_libraries(catchment PRIVATE hydrology)
shardgrad_differentiate(catchment model.h)
use_example_common(catchment MINIMISER)
