if(NOT TARGET shardgrad::shardgrad)
  return()
endif()

add_executable(distributions_evaluate evaluate.cpp)
shardgrad_differentiate(distributions_evaluate functions.h)
target_compile_options(distributions_evaluate PRIVATE -O0 -Wall -Wextra -Werror)
set_target_properties(distributions_evaluate PROPERTIES UNITY_BUILD ON)

set(environment "EVALUATE=$<TARGET_FILE:distributions_evaluate>" "SHARDGRAD_TOOL=$<TARGET_FILE:shardgrad::shardgrad>")
foreach(name values bodies)
  add_test(NAME distributions.${name} COMMAND "${SHARDGRAD_NUMPY_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_tests_properties(distributions.${name} PROPERTIES ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT};${environment}")
endforeach()
