# Measurements, not tests: test/bench/run builds this folder on its own, against an install.
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(shardgrad_bench CXX)
  find_package(shardgrad REQUIRED)
  add_compile_options(-O3 -march=native -Wall -Wextra)
  file(GLOB workloads CONFIGURE_DEPENDS workloads/*.h wave.h)
elseif(TARGET shardgrad::shardgrad AND SHARDGRAD_MPI)
  # In the tree, one workload is enough to keep the programs compiling and to let the linter see them.
  add_compile_options(-O0)
  set(workloads workloads/survival.h)
else()
  return()
endif()

foreach(header IN LISTS workloads)
  cmake_path(GET header STEM name)
  add_executable(bench_${name} workload.cpp)
  target_compile_definitions(bench_${name} PRIVATE WORKLOAD=${name} WORKLOAD_HEADER="${name}.sg.h")
  shardgrad_differentiate(bench_${name} "${header}")
endforeach()

add_executable(bench_overheads overheads.cpp)
shardgrad_differentiate(bench_overheads overheads.h)
