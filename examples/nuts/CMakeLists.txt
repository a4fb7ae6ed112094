cmake_minimum_required(VERSION 3.25)
project(nuts CXX)
include(../common/Example.cmake)

add_executable(nuts main.cpp)
shardgrad_differentiate(nuts model.h OPTIONS ${EXAMPLE_GPU_OPTIONS})
use_example_common(nuts)
