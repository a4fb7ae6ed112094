#include "../../language/case_tests.h"
#include "dense.sg.h"

namespace {

DEFINE_TEST(Dense, expressions)
DEFINE_TEST(Dense, views)
DEFINE_TEST(Dense, geometry)
DEFINE_TEST(Dense, layer_in_a_body)
DEFINE_SECOND_ORDER_TEST(Dense, products)
DEFINE_SECOND_ORDER_TEST(Dense, triangles)

TEST(Dense, ARotationVectorAtNoRotation) {
  EXPECT_DOUBLE_EQ(rotation_vector_grad(1).d_t, 1);
  EXPECT_DOUBLE_EQ(rotation_vector_grad(0).d_t, 2);
}

} // namespace
