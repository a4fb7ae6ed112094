// Compares derivatives with central differences of the plain function, in which SG_CHECKPOINT means nothing.
#pragma once

#include "steps.h"

#include <gtest/gtest.h>

inline const Vector point{0.7, -0.4, 1.1};

template <class F> Vector differences(F f, const Vector& at = point) {
  constexpr double step = 1e-6;
  Vector slopes;
  for (std::size_t i = 0; i < at.size(); ++i) {
    Vector up = at, down = at;
    up[i] += step;
    down[i] -= step;
    slopes.push_back((f(up) - f(down)) / (2 * step));
  }
  return slopes;
}

inline void expect_near(const Vector& got, const Vector& want) {
  ASSERT_EQ(got.size(), want.size());
  for (std::size_t i = 0; i < got.size(); ++i) EXPECT_NEAR(got[i], want[i], 1e-6 * (1 + std::abs(want[i]))) << i;
}

/// Calls `check(steps, budget, gradient)`, where `f` takes a point, the steps and a budget.
template <class F, class Check> void on_any_budget(F f, Check check) {
  for (const int steps : {0, 1, 2, 13}) {
    const Vector want = differences([&](const Vector& x) { return f(x, steps, 0); });
    for (const int budget : {0, 1, 3, 50}) {
      SCOPED_TRACE(std::to_string(steps) + " steps, budget " + std::to_string(budget));
      check(steps, budget, want);
    }
  }
}

template <class F, class Vjp> void expect_right_on_any_budget(F f, Vjp vjp) {
  on_any_budget(f, [&](int steps, int budget, const Vector& want) {
    const auto forward = vjp(point, steps, budget);
    expect_near(forward.pullback(1).d_x, want);
    expect_near(forward.pullback(1).d_x, want);
  });
}
