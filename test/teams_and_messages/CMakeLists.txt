if(NOT TARGET shardgrad::shardgrad OR NOT SHARDGRAD_MPI)
  return()
endif()
find_package(GTest REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_compile_options(-O0 -Wall -Wextra -Werror)

add_executable(teams_and_messages_test ../distributed/main.cpp messages_test.cpp teams_test.cpp)
shardgrad_differentiate(teams_and_messages_test messages.h)
# Or else loops as short as these would stay on one thread.
shardgrad_differentiate(teams_and_messages_test teams.h OPTIONS --eager)
target_link_libraries(teams_and_messages_test PRIVATE GTest::gtest OpenMP::OpenMP_CXX)
set_target_properties(teams_and_messages_test PROPERTIES UNITY_BUILD ${SHARDGRAD_UNITY})

shardgrad_add_rank_tests(teams_and_messages env OMP_WAIT_POLICY=passive OMP_NUM_THREADS=2
                         $<TARGET_FILE:teams_and_messages_test> --gtest_brief=1)
