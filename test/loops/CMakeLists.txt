if(NOT TARGET shardgrad::shardgrad)
  return()
endif()
find_package(GTest REQUIRED)

# With default options, at sizes on both sides of those at which the generated code changes its plan.
add_executable(loops_test ../distributed/main.cpp loops_test.cpp)
shardgrad_differentiate(loops_test models.h)
target_link_libraries(loops_test PRIVATE GTest::gtest)
target_compile_definitions(loops_test PRIVATE SHARDGRAD_TEST_MPI=$<BOOL:${SHARDGRAD_MPI}>)
target_compile_options(loops_test PRIVATE -O0 -Wall -Wextra -Werror)
add_test(NAME loops COMMAND loops_test --gtest_brief=1)
set_tests_properties(loops PROPERTIES ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT};OMP_WAIT_POLICY=passive")
