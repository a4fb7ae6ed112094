// Header-only libraries in whole computations, and their errors.
#include "uses.sg.h"

#include "differences.h"

#include <numbers>
#include <stdexcept>

namespace uses {
namespace {

TEST(Special, Uses) { differences::check({USES(CHECKED_ROW)}, use, use_grad, use_hvp); }

TEST(Special, GlmValuesAreParametersElementsAndSums) {
  const auto points = shardgrad::map(shardgrad::range(3), [](std::size_t i) { return glm::dvec2(i, 1); });
  const glm::dmat2 m(1, 2, 3, 4);
  const glm::dvec2 v(5, 7), sum(3, 3);
  const auto g = projected_grad(m, v, glm::dquat(), points);
  EXPECT_EQ(g.value, glm::dot(v, m * sum));
  EXPECT_EQ(g.d_m, glm::outerProduct(v, sum));
  EXPECT_EQ(g.d_v, m * sum);
  EXPECT_EQ(g.d_q, glm::dquat(0, 0, 3, 0));
}

TEST(Special, Floats) {
  const float slope = 0.5F / std::numbers::inv_sqrtpi_v<float>;
  EXPECT_FLOAT_EQ(in_floats_grad(0).d_x, slope);
  EXPECT_FLOAT_EQ(in_floats_jvp(0, 2).d_value, 2 * slope);
}

TEST(Special, TheLibraryStillThrows) {
  const int last_row = static_cast<int>(std::vector<differences::Row>{USES(CHECKED_ROW)}.size()) - 1;
  EXPECT_THROW(use_grad({1, -1}, last_row), std::domain_error);
  EXPECT_THROW(in_floats_grad(2), std::domain_error);
}

} // namespace
} // namespace uses
