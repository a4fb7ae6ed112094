// Every rank runs every test, so a test must reach the same operations on all of them.
#include <shardgrad/exec/context.h>

#include <gtest/gtest.h>

int main(int argc, char** argv) {
  shardgrad::Options options;
  options.threads = 1;
  const shardgrad::Context context(argc, argv, options);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
