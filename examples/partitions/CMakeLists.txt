cmake_minimum_required(VERSION 3.25)
project(partitions CXX)
include(../common/Example.cmake)

add_executable(partitions main.cpp)
shardgrad_differentiate(partitions model.h)
use_example_common(partitions MINIMISER)
