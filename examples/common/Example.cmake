include_guard(GLOBAL)

if(NOT TARGET shardgrad::runtime)
  find_package(shardgrad REQUIRED)
endif()

option(EXAMPLE_CUDA "Let the nuts and branches examples run on GPUs, which needs nvcc" OFF)
if(EXAMPLE_CUDA)
  set(EXAMPLE_GPU_OPTIONS --cuda CACHE INTERNAL "For the tool")
else()
  unset(EXAMPLE_GPU_OPTIONS CACHE)
endif()

add_library(example_common STATIC "${CMAKE_CURRENT_LIST_DIR}/program.cpp" "${CMAKE_CURRENT_LIST_DIR}/dataset.cpp")
target_include_directories(example_common PUBLIC "${CMAKE_CURRENT_LIST_DIR}")
target_link_libraries(example_common PUBLIC shardgrad::runtime)
# No derivative passes through it, so it need not wait until every example that links it has been differentiated.
set_property(TARGET example_common PROPERTY SHARDGRAD_DATA_ONLY ON)

include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native HAS_MARCH_NATIVE)
if(HAS_MARCH_NATIVE)
  # Generated code takes its vector width from the flags of the program that it is part of.
  target_compile_options(example_common PUBLIC -march=native)
endif()

# A library of its own, so that only the examples that minimise need Eigen and LBFGS++.
function(add_example_minimiser)
  find_package(Eigen3 REQUIRED NO_MODULE)
  find_path(LBFGSPP_INCLUDE_DIR LBFGS.h REQUIRED)
  add_library(example_minimiser STATIC "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/minimise.cpp"
              "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/curvature.cpp")
  # One unit parses Eigen once.
  set_property(TARGET example_minimiser PROPERTY UNITY_BUILD ON)
  target_include_directories(example_minimiser SYSTEM PRIVATE "${LBFGSPP_INCLUDE_DIR}")
  target_link_libraries(example_minimiser PRIVATE example_common Eigen3::Eigen)
  set_property(TARGET example_minimiser PROPERTY SHARDGRAD_DATA_ONLY ON)
  # GCC 12 warns falsely in Eigen's AVX-512 code, and the minimiser is a negligible part of a fit.
  target_compile_definitions(example_minimiser PRIVATE EIGEN_DONT_VECTORIZE)
endfunction()

# use_example_common(TARGET [MINIMISER])
function(use_example_common target)
  cmake_parse_arguments(PARSE_ARGV 1 arg MINIMISER "" "")
  target_link_libraries(${target} PRIVATE example_common)
  if(arg_MINIMISER)
    if(NOT TARGET example_minimiser)
      add_example_minimiser()
    endif()
    target_link_libraries(${target} PRIVATE example_minimiser)
  endif()
endfunction()
