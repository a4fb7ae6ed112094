if(NOT TARGET shardgrad::shardgrad)
  return()
endif()
find_package(GTest REQUIRED)

add_compile_options(-O0 -Wall -Wextra -Werror)

add_executable(higher_test ../distributed/main.cpp higher_test.cpp)
shardgrad_differentiate(higher_test dense.h directions.h nested.h solvers.h)
target_link_libraries(higher_test PRIVATE GTest::gtest)
target_compile_definitions(higher_test PRIVATE SHARDGRAD_TEST_MPI=$<BOOL:${SHARDGRAD_MPI}>)

shardgrad_add_rank_tests(higher env OMP_WAIT_POLICY=passive $<TARGET_FILE:higher_test> --gtest_brief=1)
