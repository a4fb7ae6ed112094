// Every rank runs every test. This context keeps MPI alive between the tests' own.
#include "fixtures.h"

int main(int argc, char** argv) {
  const sg::Context context(argc, argv, options_for(2));
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
