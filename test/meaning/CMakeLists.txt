if(NOT TARGET shardgrad::shardgrad)
  return()
endif()
find_package(GTest REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_executable(meaning_test meaning_test.cpp)
shardgrad_differentiate(meaning_test models.h)
target_link_libraries(meaning_test PRIVATE GTest::gtest_main OpenMP::OpenMP_CXX)
target_compile_options(meaning_test PRIVATE -O0 -Werror -fsanitize=address
                       $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
target_link_options(meaning_test PRIVATE -fsanitize=address)
add_test(NAME meaning COMMAND meaning_test --gtest_brief=1)
