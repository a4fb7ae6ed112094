#include "../../language/case_tests.h"
#include "routines.sg.h"

namespace {

DEFINE_TEST(Blas, level_one)
DEFINE_TEST(Blas, level_two)
DEFINE_TEST(Blas, from_fortran)
DEFINE_TEST(Blas, from_c)
DEFINE_SECOND_ORDER_TEST(Blas, level_three)
DEFINE_SECOND_ORDER_TEST(Blas, from_lapacke)

TEST(Blas, AFailedFactorHasNoFiniteSlope) {
  EXPECT_FALSE(std::isfinite(cholesky_or_grad(2, false).d_below));
  EXPECT_EQ(cholesky_or_grad(2, true).d_below, 3);
}

} // namespace
