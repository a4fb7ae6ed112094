#include "../language/case_tests.h"
#include "cases.sg.h"

namespace {

GRADIENT_CASES(DEFINE_TEST)
SECOND_ORDER_CASES(DEFINE_SECOND_ORDER_TEST)

TEST(Dispatch, TargetsFromTheCaller) {
  const shapes::Table table({1, 2});
  EXPECT_DOUBLE_EQ(through_parameters_grad(2, table, cube, Scales{3}).d_t, digest(table.values) + 12 + 3);
  EXPECT_DOUBLE_EQ(through_parameters_grad(0, shapes::Line(4, 1), softplus, cube).d_t, 4 + 0.5);
}

// Compilers need not agree on the order of implicit captures, so this lambda is not known by its symbol.
std::function<double(double)> line(double slope, double offset) {
  return [=](double t) { return slope * t + offset; };
}

TEST(Dispatch, AnUnknownTargetThrowsAndNamesItsLine) {
  try {
    through_parameters_grad(2, shapes::fixed_line, cube, line(2, 1));
    FAIL();
  } catch (const std::logic_error& error) {
    EXPECT_TRUE(std::string(error.what()).starts_with("shardgrad: cases.h:")) << error.what();
  }
}

TEST(Language, BitsThroughATaggedUnionThrowIfTheyHaveADerivative) {
  EXPECT_EQ(through_bits_grad(2, 0).d_t, 12);
  EXPECT_EQ(through_bits_jvp(2, 0, 1).d_value, 12);
  EXPECT_EQ(through_bits_grad(2, 1).d_t, 1);
  EXPECT_EQ(through_bits_jvp(2, 1, 1).d_value, 1);
  for (const int way : {2, 3, 4, 5}) EXPECT_THROW(through_bits_grad(2, way), std::logic_error) << way;
  for (const int way : {2, 3, 5}) EXPECT_THROW(through_bits_jvp(2, way, 1), std::logic_error) << way;
  EXPECT_TRUE(std::isnan(through_bits_jvp(2, 4, 1).d_value));
}

TEST(Language, AStaticLocalIsOneObject) {
  const int before = calls_seen();
  static_locals_entry_grad(points[0]);
  EXPECT_EQ(calls_seen(), before + 2);
  EXPECT_EQ(counted_in_a_template_grad(1).d_t, 5);
  EXPECT_EQ(counted_in_a_template_grad(1).d_t, 6);
}

} // namespace
