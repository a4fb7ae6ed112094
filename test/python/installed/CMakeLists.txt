# Built against an installed shardgrad.
cmake_minimum_required(VERSION 3.25)
project(installed CXX)
find_package(shardgrad REQUIRED)
shardgrad_add_python_module(installed ../other.h)
