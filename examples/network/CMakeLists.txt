cmake_minimum_required(VERSION 3.25)
project(network CXX)
include(../common/Example.cmake)

add_executable(network main.cpp data.cpp)
shardgrad_differentiate(network model.h)
use_example_common(network)
