cmake_minimum_required(VERSION 3.25)
project(python_examples CXX)
if(NOT TARGET shardgrad::runtime)
  find_package(shardgrad REQUIRED)
endif()

shardgrad_add_python_module(classifier classifier.h)
shardgrad_add_python_module(additive additive.h)
shardgrad_add_python_module(regression regression.h)
