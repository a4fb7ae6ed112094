# Built by `run`, against an installed shardgrad and for a Python that has PyTorch and JAX.
cmake_minimum_required(VERSION 3.25)
project(adapters CXX)
find_package(shardgrad REQUIRED)

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/modules")
include(../Modules.cmake)
