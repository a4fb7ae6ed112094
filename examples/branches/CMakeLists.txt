cmake_minimum_required(VERSION 3.25)
project(branches CXX)
include(../common/Example.cmake)

add_executable(branches main.cpp)
shardgrad_differentiate(branches model.h OPTIONS ${EXAMPLE_GPU_OPTIONS})
use_example_common(branches)
