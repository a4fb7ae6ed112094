# The real thing, where there is an nvcc. A register that spills, or any other warning, stops the build.
find_program(SHARDGRAD_NVCC nvcc PATHS /usr/local/cuda/bin)
if(NOT SHARDGRAD_NVCC)
  return()
endif()
set(SHARDGRAD_CUDA_FLAGS "-arch=sm_90 -Werror all-warnings -Xptxas --warn-on-spills,--warn-on-local-memory-usage,--warning-as-error")
add_executable(with_nvcc main.cpp)
shardgrad_differentiate(with_nvcc ../../bench/kernels/logreg.h OPTIONS --cuda --no-batch)
target_compile_options(with_nvcc PRIVATE -O0)

function(add_device_test name prints)
  add_test(NAME gpu.with_nvcc.${name} COMMAND with_nvcc)
  set_tests_properties(gpu.with_nvcc.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${prints}"
                                                        ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT};${ARGN}")
endfunction()
add_device_test(anywhere "the gradient is right" SG_DEVICE=auto)
add_device_test(without_gpu "the gradient is right, from 0 stages" SG_DEVICE=auto CUDA_VISIBLE_DEVICES=-1)
add_device_test(demands_gpu "the device is cuda, but rank 0 has no GPU to use: " SG_DEVICE=cuda CUDA_VISIBLE_DEVICES=-1)
