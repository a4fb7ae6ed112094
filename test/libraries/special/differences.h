// Checks the gradients and Hessians of the rows of a table against differences of the eighth order.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

namespace differences {

using Point = std::array<double, 5>;

struct Row {
  const char* text;
  std::vector<Point> points;
};

inline std::vector<Point> points(std::initializer_list<Point> all) { return all; }

using Function = std::function<double(const Point&)>;

// The slope at zero of the polynomial through nine samples, which start `first` steps from x. None if the library
// has no value at one.
inline std::optional<double> difference(const Function& f, Point x, std::size_t i, int first) {
  const double centre = x[i], step = 2e-3 * std::sqrt(std::fmax(std::fabs(centre), 0.25));
  double slope = 0;
  try {
    const double here = f(x);
    for (int k = first; k < first + 9; ++k) {
      if (k == 0) continue;
      double weight = 1.0 / k;
      for (int j = first; j < first + 9; ++j) weight *= j == 0 || j == k ? 1 : j / static_cast<double>(j - k);
      x[i] = centre + k * step;
      slope += weight * (f(x) - here) / step;
    }
  } catch (const std::exception&) {
    return std::nullopt;
  }
  return std::isfinite(slope) ? std::optional(slope) : std::nullopt;
}

template <class Plain, class Grad, class Hvp>
void check(const std::vector<Row>& rows, Plain plain, Grad grad, Hvp hvp) {
  for (int row = 0; const Row& each : rows) {
    const Function f = [&](const Point& x) { return plain(x, row); };
    for (const Point& x : each.points) {
      SCOPED_TRACE(each.text + (" at " + testing::PrintToString(x)));
      const auto g = grad(x, row);
      EXPECT_NEAR(g.value, f(x), 1e-13 * std::fabs(g.value));
      const double scale = g.value == 0 ? 1 : std::fabs(g.value);
      bool is_inside = true;
      for (std::size_t i = 0; i < x.size(); ++i) {
        std::optional<double> expected = difference(f, x, i, -4);
        is_inside &= expected.has_value();
        for (const int first : {0, -8}) expected = expected ? expected : difference(f, x, i, first);
        ASSERT_TRUE(expected);
        EXPECT_NEAR(g.d_x[i], *expected, 1e-8 * (scale + std::fabs(*expected))) << "by argument " << i;
      }
      for (std::size_t i = 0; is_inside && i < x.size(); ++i) {
        Point direction{};
        direction[i] = 1;
        const Point second = hvp(x, row, direction).h_x;
        for (std::size_t j = 0; j < x.size(); ++j) {
          const auto expected = difference([&](const Point& y) { return grad(y, row).d_x[j]; }, x, i, -4);
          ASSERT_TRUE(expected) << "by arguments " << i << " and " << j;
          EXPECT_NEAR(second[j], *expected, 1e-8 * (scale + std::fabs(g.d_x[j]) + std::fabs(*expected)))
              << "by arguments " << i << " and " << j;
        }
      }
    }
    ++row;
  }
}

} // namespace differences

#define CHECKED_ROW(expression, ...) {#expression, differences::points({__VA_ARGS__})},
