cmake_minimum_required(VERSION 3.25)
project(simple CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(shardgrad REQUIRED)
endif()
add_executable(simple main.cpp)
shardgrad_differentiate(simple model.h)
