#include "models.sg.h"

#include <gtest/gtest.h>

#include <cmath>

namespace {

TEST(Optimised, ArraysAreReadBeforeTheyAreCleared) {
  constexpr double step = 1e-5;
  std::vector<double> w(40), direction(40);
  for (std::size_t k = 0; k < w.size(); ++k) w[k] = std::sin(k + 1), direction[k] = std::cos(3 * k);
  for (const int count : {16, 33}) {
    const auto gradient_at = [&](double by) {
      std::vector<double> moved = w;
      shardgrad::axpy(by, direction, moved);
      return two_cleared_grad(moved, count).d_w;
    };
    const auto up = gradient_at(step), down = gradient_at(-step), got = two_cleared_hvp(w, count, direction).h_w;
    for (std::size_t k = 0; k < w.size(); ++k) EXPECT_NEAR(got[k], (up[k] - down[k]) / (2 * step), 1e-7) << k;
  }
}

} // namespace
