#include "../../language/case_tests.h"
#include "dense.sg.h"

namespace {

DEFINE_TEST(Dense, expressions)
DEFINE_TEST(Dense, views)
DEFINE_TEST(Dense, geometry)
DEFINE_TEST(Dense, layer_in_a_body)
DEFINE_SECOND_ORDER_TEST(Dense, products)
DEFINE_SECOND_ORDER_TEST(Dense, triangles)

} // namespace
