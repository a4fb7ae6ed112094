// Compares generated derivatives with central differences of the function as written.
#pragma once

#include "common.h"

#include <gtest/gtest.h>

/// Away from every kink of the functions under test.
inline const std::array<Vector, 2> points{Vector{0.71, -1.33, 0.93, 1.62, -0.41, 0.27},
                                          Vector{-0.63, 0.83, 1.21, -0.37, 1.43, -1.17}};

struct Precision {
  double step, tolerance;
};
inline constexpr Precision double_precision{1e-6, 1e-5}, float_precision{2e-3, 1e-2};

/// Element [i][j] is the derivative of result i by input j.
template <class F> std::vector<Vector> central_differences(F f, const Vector& x, double step) {
  std::vector<Vector> jacobian;
  for (std::size_t j = 0; j < x.size(); ++j) {
    Vector above = x, below = x;
    above[j] += step;
    below[j] -= step;
    const Vector high{f(above)}, low{f(below)};
    jacobian.resize(high.size());
    for (std::size_t i = 0; i < high.size(); ++i) jacobian[i].push_back((high[i] - low[i]) / (2 * step));
  }
  return jacobian;
}

inline void expect_close(const Vector& actual, const Vector& expected, double tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i)
    EXPECT_NEAR(actual[i], expected[i], tolerance * (1 + std::abs(expected[i]))) << "at index " << i;
}

template <class Vjp> void expect_jacobian(Vector (*f)(const Vector&), Vjp vjp, Precision precision = double_precision) {
  for (const Vector& x : points) {
    const auto recorded = vjp(x);
    expect_close(recorded.value, f(x), precision.tolerance);
    const std::vector<Vector> expected = central_differences(f, x, precision.step);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      SCOPED_TRACE("the gradient of result " + std::to_string(i));
      Vector seed(expected.size());
      seed[i] = 1;
      expect_close(recorded.pullback(seed).d_x, expected[i], precision.tolerance);
    }
  }
}
