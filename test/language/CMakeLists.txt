if(NOT TARGET shardgrad::shardgrad)
  return()
endif()
find_package(GTest REQUIRED)

set(tests effects_test.cpp entry_points_test.cpp jacobians_test.cpp members_test.cpp)
add_executable(language_test ${tests})
shardgrad_differentiate(language_test effects.h entry_points.h jacobians.h members.h out_of_line.cpp)
target_link_libraries(language_test PRIVATE GTest::gtest_main)
# Most of the time goes on the same library templates, so the tests are one translation unit.
set_target_properties(language_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${tests} PROPERTIES UNITY_GROUP tests)
set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
# Clang 19 warns about a deprecation inside libstdc++ 12's std::stable_sort.
target_compile_options(language_test PRIVATE -O0 -UNDEBUG -Wall -Wextra -Werror -Wno-deprecated-declarations ${sanitizers})
# Checks as calls compile much faster than inline ones.
target_compile_options(language_test PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
target_link_options(language_test PRIVATE ${sanitizers})
add_test(NAME language COMMAND language_test --gtest_brief=1)
