#include "models.sg.h"

#include <gtest/gtest.h>
#include <shardgrad/ad/checkpoints.h>

double squared_norm(std::span<const double> v, double scale) { return scale * sg::dot(v, v); }

namespace {

const Vector point{0.7, -0.4, 1.1};

/// Central differences of a function from a vector to a real.
template <class F> Vector differences(F f) {
  constexpr double step = 1e-6;
  Vector slopes;
  for (std::size_t i = 0; i < point.size(); ++i) {
    Vector up = point, down = point;
    up[i] += step;
    down[i] -= step;
    slopes.push_back((f(up) - f(down)) / (2 * step));
  }
  return slopes;
}

void expect_near(const Vector& got, const Vector& want) {
  ASSERT_EQ(got.size(), want.size());
  for (std::size_t i = 0; i < got.size(); ++i) EXPECT_NEAR(got[i], want[i], 1e-6 * (1 + std::abs(want[i]))) << i;
}

template <class F, class Vjp> void expect_right_on_any_budget(F f, Vjp vjp) {
  for (const int steps : {0, 1, 2, 7, 23})
    for (const int budget : {0, 1, 2, 3, 50}) {
      SCOPED_TRACE(std::to_string(steps) + " steps, budget " + std::to_string(budget));
      const Vector want = differences([&](const Vector& x) { return f(x, steps, budget); });
      const auto forward = vjp(point, steps, budget);
      expect_near(forward.pullback(1).d_x, want);
      expect_near(forward.pullback(1).d_x, want);
    }
}

TEST(Checkpoints, SwappedBuffers) { expect_right_on_any_budget(swapping, swapping_vjp); }
TEST(Checkpoints, WhileLoopThatReallocates) { expect_right_on_any_budget(reallocating, reallocating_vjp); }
TEST(Checkpoints, NestedInsideABody) { expect_right_on_any_budget(nested, nested_vjp); }
TEST(Checkpoints, AroundCollectives) { expect_right_on_any_budget(around_collectives, around_collectives_vjp); }

TEST(Checkpoints, EffectsRunOnce) {
  effects = 0;
  const double slope = with_effect_grad(0.3).d_x;
  EXPECT_EQ(effects, 20);
  expect_near({slope}, {(with_effect(0.3 + 1e-6) - with_effect(0.3 - 1e-6)) / 2e-6});
}

TEST(Checkpoints, BinomialScheduleRunsTheFewestSteps) {
  constexpr std::size_t longest = 60, most_states = 5;
  // fewest[s][n]: the plain steps needed to reverse n steps with s states, by trying every split.
  std::vector<std::vector<std::size_t>> fewest(most_states + 1, std::vector<std::size_t>(longest + 1));
  for (std::size_t n = 2; n <= longest; ++n) fewest[1][n] = n * (n - 1) / 2;
  for (std::size_t s = 2; s <= most_states; ++s)
    for (std::size_t n = 2; n <= longest; ++n) {
      const auto cost = [&](std::size_t m) { return m + fewest[s - 1][n - m] + fewest[s][m]; };
      fewest[s][n] = cost(1);
      for (std::size_t m = 2; m < n; ++m) fewest[s][n] = std::min(fewest[s][n], cost(m));
      EXPECT_EQ(cost(sg::detail::binomial_advance(n, s)), fewest[s][n]) << n << " steps, " << s << " states";
    }
}

TEST(SecondOrder, ThroughACheckpointedLoop) {
  const Vector direction{0.3, 1, -2};
  const auto product = swapping_hvp(point, 9, 3, direction);
  expect_near(product.d_x, swapping_grad(point, 9, 3).d_x);
  expect_near(product.h_x,
              differences([&](const Vector& x) { return sg::dot(swapping_grad(x, 9, 3).d_x, direction); }));
}

TEST(SecondOrder, OfAVectorThatStagesReplace) {
  const Vector direction{0.3, 1, -2};
  expect_near(around_collectives_hvp(point, 4, 2, direction).h_x,
              differences([&](const Vector& x) { return sg::dot(around_collectives_grad(x, 4, 2).d_x, direction); }));
}

TEST(SecondOrder, ThroughCustomRules) {
  const Vector direction{0.3, 1, -2};
  expect_near({with_rules_jvp(point, direction).d_value}, {sg::dot(differences(with_rules), direction)});
  expect_near(with_rules_hvp(point, direction).h_x,
              differences([&](const Vector& x) { return sg::dot(with_rules_grad(x).d_x, direction); }));
}

TEST(ForwardMode, ShardedTangentsAndARuleWithNoPullback) {
  const auto xs = sg::shard(Vector{1, 2, 3, 4});
  EXPECT_EQ(sg::gather(scaled_jvp(xs, 2.2, sg::shard(Vector{1, 0, 1, 0}), 10).d_value), (Vector{14, 40, 102, 160}));
  EXPECT_EQ(scaled_vjp(xs, 2.2).pullback(xs).d_factor, 0); // the reverse pass differentiates the body
}

TEST(ForwardMode, RefusesATangentOfAnotherShape) {
  EXPECT_THROW(with_rules_jvp(point, Vector(2)), std::invalid_argument);
}

} // namespace

int main(int argc, char** argv) {
  const sg::Context context(argc, argv);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
