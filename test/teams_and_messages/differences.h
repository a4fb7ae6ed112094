// The independent answer: differences of the plain function, which runs the program's own threads and messages.
#pragma once

#include "../distributed/fixtures.h"

const Reals point{0.7, -1.3, 0.375}, direction{0.5, 1, -2};

inline Reals moved_by(double distance, const Reals& along) {
  Reals moved = point;
  sg::axpy(distance, along, moved);
  return moved;
}

inline void expect_slope(double actual, double above, double below, double step) {
  const double expected = (above - below) / (2 * step);
  EXPECT_NEAR(actual, expected, 1e-5 * (1 + std::abs(expected)));
}

void check_gradient(auto plain, auto grad) {
  constexpr double step = 1e-6;
  const auto g = grad(point);
  EXPECT_TRUE(near(g.value, plain(point)));
  for (std::size_t k = 0; k < point.size(); ++k) {
    Reals axis(point.size());
    axis[k] = 1;
    const double above = plain(moved_by(step, axis));
    expect_slope(g.d_x[k], above, plain(moved_by(-step, axis)), step);
  }
}

/// Against a gradient that `check_gradient` has passed.
void check_other_forms(auto grad, auto vjp, auto jvp, auto hvp) {
  constexpr double step = 1e-6;
  const Reals gradient = grad(point).d_x, above = grad(moved_by(step, direction)).d_x,
              below = grad(moved_by(-step, direction)).d_x;
  auto recorded = vjp(point);
  for (int run = 0; run < 2; ++run) EXPECT_TRUE(near(recorded.pullback(1.0).d_x, gradient));
  EXPECT_TRUE(near(jvp(point).d_value, sg::dot(gradient, direction)));
  const Reals product = hvp(point).h_x;
  for (std::size_t k = 0; k < point.size(); ++k) expect_slope(product[k], above[k], below[k], step);
}

#define AT_POINT(f, ...) [&](const Reals& x) { return f(x __VA_OPT__(, ) __VA_ARGS__); }
#define CHECK_GRADIENT(f, ...) check_gradient(AT_POINT(f, __VA_ARGS__), AT_POINT(f##_grad, __VA_ARGS__))
#define CHECK_OTHER_FORMS(f, rest)                                                                                     \
  check_other_forms(AT_POINT(f##_grad, rest), AT_POINT(f##_vjp, rest), AT_POINT(f##_jvp, rest, direction),             \
                    AT_POINT(f##_hvp, rest, direction))
