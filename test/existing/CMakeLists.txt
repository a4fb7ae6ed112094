if(NOT TARGET shardgrad::shardgrad)
  return()
endif()
find_package(GTest REQUIRED)

add_executable(existing_test existing_test.cpp)
shardgrad_differentiate(existing_test cases.h)
target_link_libraries(existing_test PRIVATE GTest::gtest_main)
target_compile_options(existing_test PRIVATE -O0 -UNDEBUG -Wall -Wextra -Werror -fsanitize=address
                       $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
target_link_options(existing_test PRIVATE -fsanitize=address)
add_test(NAME existing COMMAND existing_test --gtest_brief=1)
