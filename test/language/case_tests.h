// Tests for the entry points that case_entries.h defines.
#pragma once

#include "differences.h"

#include <numeric>

void expect_gradient(double (*f)(const Vector&), auto grad, auto vjp) {
  for (const Vector& x : points) {
    const auto gradient = grad(x);
    expect_close({gradient.value}, {f(x)}, 1e-11);
    expect_close(gradient.d_x, central_differences(f, x, 1e-5)[0], 1e-4);
    // A second pullback finds whatever the first left in the shadows.
    const auto recorded = vjp(x);
    recorded.pullback(3);
    expect_close(recorded.pullback(1).d_x, gradient.d_x, 1e-11);
  }
}

void expect_hessian(auto grad, auto hvp) {
  const Vector direction{0.3, -0.2, 0.5, 0.1, 0.7, -0.4};
  const auto along = [&](const Vector& x) {
    return std::inner_product(direction.begin(), direction.end(), grad(x).d_x.begin(), 0.0);
  };
  for (const Vector& x : points) expect_close(hvp(x, direction).h_x, central_differences(along, x, 1e-6)[0], 1e-4);
}

#define DEFINE_TEST(suite, f)                                                                                          \
  TEST(suite, f) { expect_gradient(f, f##_entry_grad, f##_entry_vjp); }
#define DEFINE_SECOND_ORDER_TEST(suite, f)                                                                             \
  DEFINE_TEST(suite, f)                                                                                                \
  TEST(suite, f##_twice) { expect_hessian(f##_entry_grad, f##_entry_hvp); }
