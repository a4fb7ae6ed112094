cmake_minimum_required(VERSION 3.25)
project(logistic CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(shardgrad REQUIRED)
endif()
find_package(Eigen3 REQUIRED NO_MODULE)
find_path(LBFGSPP_INCLUDE_DIR LBFGS.h REQUIRED)

add_executable(logistic main.cpp data.cpp)
shardgrad_differentiate(logistic model.h)
target_include_directories(logistic SYSTEM PRIVATE "${LBFGSPP_INCLUDE_DIR}")
target_link_libraries(logistic PRIVATE Eigen3::Eigen)

# Generated code takes its vector width from these flags.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native HAS_MARCH_NATIVE)
if(HAS_MARCH_NATIVE)
  target_compile_options(logistic PRIVATE -march=native)
endif()
