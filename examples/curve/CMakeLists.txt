cmake_minimum_required(VERSION 3.25)
project(curve CXX)
include(../common/Example.cmake)

add_executable(curve main.cpp)
shardgrad_differentiate(curve model.h)
use_example_common(curve MINIMISER)
