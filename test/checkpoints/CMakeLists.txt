if(NOT TARGET shardgrad::shardgrad)
  return()
endif()
find_package(GTest REQUIRED)

add_executable(checkpoints_test checkpoints_test.cpp out_of_memory_test.cpp peak_memory.cpp states_test.cpp)
# Loops with no mark must save, to run out of memory.
shardgrad_differentiate(checkpoints_test models.h states.h OPTIONS --no-checkpoint)
target_compile_options(checkpoints_test PRIVATE -O0 -Werror)
target_link_libraries(checkpoints_test PRIVATE GTest::gtest)
shardgrad_add_rank_tests(checkpoints env OMP_WAIT_POLICY=passive $<TARGET_FILE:checkpoints_test> --gtest_brief=1)
