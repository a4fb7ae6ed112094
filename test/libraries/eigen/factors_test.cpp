#include "../../language/case_tests.h"
#include "factors.sg.h"

namespace {

DEFINE_TEST(Factors, updated_cholesky)
DEFINE_TEST(Factors, pivoted_cholesky)
DEFINE_TEST(Factors, lu)
DEFINE_TEST(Factors, qr)
DEFINE_TEST(Factors, qr_of_a_triangle)
DEFINE_TEST(Factors, factors_in_a_body)
DEFINE_TEST(Factors, implicit_steps)
DEFINE_TEST(Factors, singular_determinant)
DEFINE_SECOND_ORDER_TEST(Factors, cholesky)
DEFINE_SECOND_ORDER_TEST(Factors, eigenpairs)
DEFINE_SECOND_ORDER_TEST(Factors, repeated_eigenvalues)
DEFINE_SECOND_ORDER_TEST(Factors, svd)

TEST(Factors, AFunctionOfAMatrixWithRepeatedEigenvalues) { EXPECT_NEAR(entry_of_root_grad(0).d_t, 0.25, 1e-7); }

TEST(Factors, AColumnOfZerosGivesNoFiniteSlope) {
  EXPECT_DOUBLE_EQ(determinant_with_first_column_grad(0.5).d_t, -1);
  EXPECT_FALSE(std::isfinite(determinant_with_first_column_grad(0).d_t));
}

TEST(Factors, TheVectorsOfRepeatedZerosGiveNaN) {
  EXPECT_NEAR(entry_of_sine_grad(1).d_t, std::cos(1), 1e-12);
  EXPECT_TRUE(std::isnan(entry_of_sine_grad(0).d_t));
}

} // namespace
