# CUDA is looked for only when a source is differentiated with --cuda. CMake's own support for it is not used, since
# that can only be switched on for a whole project.
include_guard(GLOBAL)
cmake_policy(VERSION 3.25)

# Compiles a generated .cu file into `target`. Its CUDA runtime is static, so the program starts on any machine.
function(_shardgrad_compile_kernels target kernels)
  find_program(SHARDGRAD_NVCC nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin DOC "CUDA's compiler")
  if(NOT SHARDGRAD_NVCC)
    message(FATAL_ERROR "--cuda needs nvcc, from CUDA 12 or later. Put it on the PATH, or set SHARDGRAD_NVCC.")
  endif()
  file(REAL_PATH "${SHARDGRAD_NVCC}" nvcc)
  cmake_path(SET toolkit NORMALIZE "${nvcc}/../..")
  find_library(SHARDGRAD_CUDART cudart_static HINTS "${toolkit}" PATH_SUFFIXES lib64 lib REQUIRED
               DOC "CUDA's static runtime")
  set(SHARDGRAD_CUDA_FLAGS "-arch=sm_75" CACHE STRING "For nvcc. The default suits any GPU from 2018 on")
  separate_arguments(flags NATIVE_COMMAND "${SHARDGRAD_CUDA_FLAGS}")

  set(object "${kernels}${CMAKE_CXX_OUTPUT_EXTENSION}")
  get_property(headers GLOBAL PROPERTY _SHARDGRAD_RUNTIME_HEADERS)
  add_custom_command(
    OUTPUT "${object}"
    COMMAND "${SHARDGRAD_NVCC}" -std=c++20 --expt-relaxed-constexpr -O3 -Xcompiler=-fPIC ${flags}
            "-I${headers}" -MD -MF "${object}.d" -c "${kernels}" -o "${object}"
    DEPENDS "${kernels}"
    DEPFILE "${object}.d"
    COMMENT "Compiling ${kernels}"
    VERBATIM)
  target_sources(${target} PRIVATE "${object}")
  set(libraries "${SHARDGRAD_CUDART}" ${CMAKE_DL_LIBS} rt)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "OBJECT_LIBRARY") # It passes on only the objects that CMake compiles.
    target_sources(${target} INTERFACE "$<BUILD_INTERFACE:${object}>")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${libraries})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
endfunction()
