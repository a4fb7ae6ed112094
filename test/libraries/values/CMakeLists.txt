if(NOT TARGET shardgrad::shardgrad)
  return()
endif()
find_package(GTest REQUIRED)
find_package(Eigen3 3.4 REQUIRED)
add_compile_options(-O0 -UNDEBUG -Wall -Wextra -Werror)

add_executable(eigen_values_test values_test.cpp)
shardgrad_differentiate(eigen_values_test models.h)
target_link_libraries(eigen_values_test PRIVATE GTest::gtest Eigen3::Eigen)
set_target_properties(eigen_values_test PROPERTIES UNITY_BUILD ON) # so Eigen's templates are compiled once
shardgrad_add_rank_tests(eigen_values env OMP_WAIT_POLICY=passive $<TARGET_FILE:eigen_values_test> --gtest_brief=1)

set(Python_EXECUTABLE "${SHARDGRAD_NUMPY_PYTHON}")
add_test(NAME eigen_values.refusals
         COMMAND sh -c [["$0" "$1" -o refused -- -I "$4" 2>&1 | "$2" "$3" "$1"]] $<TARGET_FILE:shardgrad::shardgrad>
                 "${CMAKE_CURRENT_SOURCE_DIR}/refused.hpp" "${Python_EXECUTABLE}"
                 "${CMAKE_CURRENT_SOURCE_DIR}/../../lit/expect_diagnostics.py" "${EIGEN3_INCLUDE_DIR}")

shardgrad_add_python_module(matrices matrices.h)
target_link_libraries(matrices PRIVATE Eigen3::Eigen)
target_compile_options(matrices PRIVATE -DNDEBUG) # Its indices are checked even so.
add_test(NAME python.eigen COMMAND "${CMAKE_COMMAND}" -E env "PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR}"
                                   PYTHONDONTWRITEBYTECODE=1 "${Python_EXECUTABLE}"
                                   "${CMAKE_CURRENT_SOURCE_DIR}/python_test.py")
set_tests_properties(python.eigen PROPERTIES ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT}")
