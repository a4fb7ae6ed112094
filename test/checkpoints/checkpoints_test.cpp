#include "models.sg.h"

#include "differences.h"
#include "peak_memory.h"

#include <shardgrad/ad/checkpoints.h>

double squared_norm(std::span<const double> v, double scale) { return scale * sg::dot(v, v); }

namespace {

TEST(Checkpoints, SwappedBuffers) { expect_right_on_any_budget(swapping, swapping_vjp); }
TEST(Checkpoints, WhileLoopThatReallocates) { expect_right_on_any_budget(reallocating, reallocating_vjp); }
TEST(Checkpoints, NestedInsideABody) { expect_right_on_any_budget(nested, nested_vjp); }
TEST(Checkpoints, AroundCollectives) { expect_right_on_any_budget(around_collectives, around_collectives_vjp); }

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

TEST(SecondOrder, OfALoopThatReallocates) {
  const Vector direction{0.3, 1, -2};
  const auto slope = [&](const Vector& x) { return sg::dot(reallocating_grad(x, 9, 3).d_x, direction); };
  expect_near({reallocating_jvp(point, 9, 3, direction).d_value}, {slope(point)});
  expect_near(reallocating_hvp(point, 9, 3, direction).h_x, differences(slope));
  expect_bounded([x = Vector(cells, 0.3)](int steps) { reallocating_jvp(x, steps, 4, x); });
  expect_bounded([x = Vector(cells, 0.3)](int steps) { reallocating_hvp(x, steps, 4, x); });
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
