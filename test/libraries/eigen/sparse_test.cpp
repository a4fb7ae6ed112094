#include "../../language/case_tests.h"
#include "sparse.sg.h"

namespace {

DEFINE_TEST(Sparse, sparse_products)
DEFINE_TEST(Sparse, sparse_cholesky)
DEFINE_TEST(Sparse, sparse_lu)
DEFINE_SECOND_ORDER_TEST(Sparse, conjugate_gradients)

TEST(Sparse, LeavingOutAZeroWithASlopeGivesNaN) {
  EXPECT_EQ(through_a_view_grad(1).d_t, 3);
  EXPECT_TRUE(std::isnan(through_a_view_grad(0).d_t));
}

} // namespace
