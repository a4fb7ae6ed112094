cmake_minimum_required(VERSION 3.25)
project(recommender CXX)
include(../common/Example.cmake)

add_executable(recommender main.cpp)
shardgrad_differentiate(recommender model.h)
use_example_common(recommender)
