# Builds the folders of test/ that SHARDGRAD_TEST_FOLDERS names, against an install that another compiler may have made.
cmake_minimum_required(VERSION 3.25)
project(shardgrad_tests C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra)

find_package(shardgrad REQUIRED)
set_target_properties(shardgrad::runtime PROPERTIES SYSTEM OFF) # so that its headers get warnings too
set(SHARDGRAD_MPI ${shardgrad_MPI})

enable_testing()
include(../../cmake/ShardgradTesting.cmake)
add_subdirectory(../../test test)
