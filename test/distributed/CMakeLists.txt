if(NOT TARGET shardgrad::shardgrad)
  return()
endif()
find_package(GTest REQUIRED)

# No -march flag, so this is the code that a processor without AVX2 gets.
add_compile_options(-Wall -Wextra -Werror)

add_library(distributed_tuned OBJECT)
# The larger bodies are split into parts, as only much longer ones would be by default.
shardgrad_differentiate(distributed_tuned operations.h bodies.h copies.h tile_memory.h arguments.h maps.h
                        OPTIONS --longest-block=120)
target_compile_options(distributed_tuned PRIVATE -O1)

# Its stages save, and have kernels too.
shardgrad_use_stand_in(-Wall -Wextra -Werror)
add_library(distributed_plain OBJECT)
shardgrad_differentiate(distributed_plain operations.h bodies.h copies.h tile_memory.h arguments.h maps.h
                        OPTIONS --no-fuse --no-contract --no-batch --cuda)
target_compile_options(distributed_plain PRIVATE -O0)

# The options do not change the generated headers, so the tests are compiled once and linked to each.
file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_library(distributed_cases OBJECT main.cpp packed_heap.cpp ${tests})
target_link_libraries(distributed_cases PUBLIC GTest::gtest PRIVATE distributed_tuned)
target_compile_definitions(distributed_cases PRIVATE SHARDGRAD_TEST_MPI=$<BOOL:${SHARDGRAD_MPI}>)
target_compile_options(distributed_cases PRIVATE -O0)
set_target_properties(distributed_cases distributed_tuned distributed_plain PROPERTIES UNITY_BUILD ON)

foreach(variant tuned plain)
  add_executable(distributed_${variant}_test)
  target_link_libraries(distributed_${variant}_test PRIVATE distributed_cases distributed_${variant})
  shardgrad_add_rank_tests(distributed.${variant} env OMP_WAIT_POLICY=passive SG_DEVICE=cpu
                           $<TARGET_FILE:distributed_${variant}_test> --gtest_brief=1)
endforeach()

# Reproducible sums of huge gradients, and the tests that wait, would take the stand-in a minute.
add_test(NAME distributed.gpu COMMAND distributed_plain_test --gtest_brief=1
                                      --gtest_filter=-*Copies*/reproducible*:*Huge*:*Guarantees*)
set_tests_properties(distributed.gpu PROPERTIES
                     ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT};${SHARDGRAD_STAND_IN};OMP_WAIT_POLICY=passive")
