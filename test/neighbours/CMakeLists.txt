if(NOT TARGET shardgrad::shardgrad)
  return()
endif()
find_package(GTest REQUIRED)

add_compile_options(-O0 -Wall -Wextra -Werror)
shardgrad_use_stand_in(-Wall -Wextra -Werror)

add_executable(neighbours_test ../distributed/main.cpp gradients_test.cpp traffic_test.cpp)
shardgrad_differentiate(neighbours_test models.h)
shardgrad_differentiate(neighbours_test kernels.h OPTIONS --cuda --no-fuse)
target_link_libraries(neighbours_test PRIVATE GTest::gtest)
target_compile_definitions(neighbours_test PRIVATE SHARDGRAD_TEST_MPI=$<BOOL:${SHARDGRAD_MPI}>)
set_source_files_properties(../distributed/main.cpp gradients_test.cpp traffic_test.cpp PROPERTIES UNITY_GROUP tests)
set_target_properties(neighbours_test PROPERTIES UNITY_BUILD ${SHARDGRAD_UNITY} UNITY_BUILD_MODE GROUP)

shardgrad_add_rank_tests(neighbours env OMP_WAIT_POLICY=passive SG_DEVICE=cpu $<TARGET_FILE:neighbours_test> --gtest_brief=1)
shardgrad_add_rank_tests(neighbours.gpu env OMP_WAIT_POLICY=passive ${SHARDGRAD_STAND_IN} $<TARGET_FILE:neighbours_test>
                         --gtest_brief=1 --gtest_filter=*Kernels*)
