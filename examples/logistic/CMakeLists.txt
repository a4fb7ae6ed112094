cmake_minimum_required(VERSION 3.25)
project(logistic CXX)
include(../common/Example.cmake)

add_executable(logistic main.cpp)
shardgrad_differentiate(logistic model.h)
use_example_common(logistic MINIMISER)
