# Measurements, not tests: test/bench/run builds this folder on its own, against an install.
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(shardgrad_bench CXX)
  find_package(shardgrad REQUIRED)
  # g++ 12 warns about its own AVX-512 header when Eigen uses it.
  add_compile_options(-O3 -march=native -Wall -Wextra $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  file(GLOB workloads CONFIGURE_DEPENDS kernels/*.h workloads/*.h loops/*.h wave.h clicks.h transformer.h
       neighbours/heat*.h neighbours/graph*.h)
elseif(TARGET shardgrad::shardgrad AND SHARDGRAD_MPI)
  # In the tree, one workload is enough to keep the programs compiling and to let the linter see them.
  add_compile_options(-O0)
  set(workloads workloads/survival.h)
else()
  return()
endif()

set(BENCH_SWITCH "" CACHE STRING "A flag of the tool, to compare with the default")

find_package(Eigen3 QUIET)
if(TARGET Eigen3::Eigen AND PROJECT_NAME STREQUAL "shardgrad_bench")
  file(GLOB in_eigen CONFIGURE_DEPENDS eigen/*.h)
endif()

foreach(header IN LISTS workloads in_eigen)
  cmake_path(GET header STEM name)
  add_executable(bench_${name} workload.cpp)
  target_compile_definitions(bench_${name} PRIVATE WORKLOAD=${name} WORKLOAD_HEADER="${name}.sg.h")
  shardgrad_differentiate(bench_${name} "${header}" OPTIONS ${BENCH_SWITCH})
  if(header IN_LIST in_eigen)
    target_link_libraries(bench_${name} PRIVATE Eigen3::Eigen)
  endif()
endforeach()

if(TARGET Eigen3::Eigen AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_executable(bench_tuned EXCLUDE_FROM_ALL tuned.cpp)
  target_compile_options(bench_tuned PRIVATE -mavx2 -mfma -fno-math-errno)
  target_link_libraries(bench_tuned PRIVATE shardgrad::runtime Eigen3::Eigen mvec)
endif()

add_executable(bench_overheads overheads.cpp)
shardgrad_differentiate(bench_overheads overheads.h)

add_executable(bench_lookup neighbours/lookup.cpp)
shardgrad_differentiate(bench_lookup neighbours/lookup.h)

add_executable(bench_higher higher/higher.cpp)
shardgrad_differentiate(bench_higher higher/models.h)

add_executable(bench_csv csv/csv_speed.cpp)
target_link_libraries(bench_csv PRIVATE shardgrad::runtime)

add_executable(bench_dispatch dispatch/dispatch.cpp dispatch/potentials.cpp)
shardgrad_differentiate(bench_dispatch dispatch/energies.h)
