#include "differences.h"
#include "jacobians.sg.h"

#define DEFINE_TEST(suite, f, precision)                                                                               \
  TEST(suite, f) { expect_jacobian(f, f##_entry_vjp, precision##_precision); }
EVERY_CASE(DEFINE_TEST)
