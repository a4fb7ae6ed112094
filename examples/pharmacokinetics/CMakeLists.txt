cmake_minimum_required(VERSION 3.25)
project(pharmacokinetics CXX)
include(../common/Example.cmake)

add_executable(pharmacokinetics main.cpp subjects.cpp)
shardgrad_differentiate(pharmacokinetics model.h)
use_example_common(pharmacokinetics MINIMISER)
