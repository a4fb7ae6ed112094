cmake_minimum_required(VERSION 3.25)
project(gaussian_process CXX)
include(../common/Example.cmake)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

add_executable(gaussian_process main.cpp)
shardgrad_differentiate(gaussian_process model.h)
target_link_libraries(gaussian_process PRIVATE Eigen3::Eigen)
# GCC 12 warns falsely in Eigen's AVX-512 code.
target_compile_options(gaussian_process PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
use_example_common(gaussian_process MINIMISER)
