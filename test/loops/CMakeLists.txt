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

add_executable(optimised_test optimised_test.cpp)
shardgrad_differentiate(optimised_test optimised.h)
target_link_libraries(optimised_test PRIVATE GTest::gtest_main)
target_compile_options(optimised_test PRIVATE -O2 -Wall -Wextra -Werror)
add_test(NAME loops.optimised COMMAND optimised_test --gtest_brief=1)
