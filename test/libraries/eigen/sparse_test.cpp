#include "../../language/case_tests.h"
#include "sparse.sg.h"

namespace {

DEFINE_TEST(Sparse, sparse_products)
DEFINE_TEST(Sparse, sparse_cholesky)
DEFINE_TEST(Sparse, sparse_lu)
DEFINE_SECOND_ORDER_TEST(Sparse, conjugate_gradients)

} // namespace
