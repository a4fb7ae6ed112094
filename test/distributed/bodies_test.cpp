// Bodies that run in tiles, against the same source run on Duals one element at a time.
#include "bodies.sg.h"
#include "dual.h"
#include "fixtures.h"
#include "tile_memory.sg.h"

#include <numbers>

bool model::is_on_this_thread(const int* address) { return address == &per_thread; }

namespace {

class Bodies : public InEachMode {};
INSTANTIATE_TEST_SUITE_P(Modes, Bodies, threaded_modes(), threaded_mode_name);

/// The sizes leave whole tiles and remainders of several lengths.
template <class Body, class Gradient> void expect_same_as_duals(Gradient gradient, std::size_t parameters) {
  const Reals w = wavy(parameters, 0.9);
  for (const std::size_t n : {50, 64, 97, 200}) {
    const Reals xs = wavy(n);
    const Expected expected = by_duals(w, [&](const std::vector<Dual>& seeded) {
      Dual total;
      for (std::size_t i = 0; i < n; ++i) total = total + Body()(seeded, i, xs[i]);
      return total;
    });
    const auto g = gradient(w, sg::shard(xs));
    EXPECT_TRUE(near(g.value, expected.value)) << n;
    EXPECT_TRUE(near(g.d_w, expected.gradient)) << n;
  }
}

TEST_P(Bodies, DivergentBranches) { expect_same_as_duals<model::Branches>(model::branches_grad, 5); }
TEST_P(Bodies, LoopsOfUnequalLength) { expect_same_as_duals<model::Loops>(model::loops_grad, 6); }
TEST_P(Bodies, GathersAndCollidingScatters) { expect_same_as_duals<model::Gathers>(model::gathers_grad, 19); }
TEST_P(Bodies, UnusedNaNAddsNothing) { expect_same_as_duals<model::UnusedNaN>(model::unused_nan_grad, 4); }
TEST_P(Bodies, MatrixProduct) { expect_same_as_duals<model::Layer>(model::layer_grad, 50); }
TEST_P(Bodies, VectorsThatGrow) { expect_same_as_duals<model::Appends>(model::appends_grad, 36); }
TEST_P(Bodies, VectorsOfVectors) { expect_same_as_duals<model::Table>(model::table_grad, 5); }
TEST_P(Bodies, ProductsUnderAMask) { expect_same_as_duals<model::Recurrence>(model::recurrence_grad, 90); }
TEST_P(Bodies, OneLaneAtATime) { expect_same_as_duals<model::ByLane>(model::by_lane_grad, 3); }
TEST_P(Bodies, CallsInBothArms) { expect_same_as_duals<model::CallsInBothArms>(model::calls_in_both_arms_grad, 2); }
TEST_P(Bodies, AdditionsBetweenNeighbouringReads) { expect_same_as_duals<model::Leapfrog>(model::leapfrog_grad, 4); }
TEST_P(Bodies, MathsAtRoundNumbers) { expect_same_as_duals<model::RoundNumbers>(model::round_numbers_grad, 16); }

TEST_P(Bodies, SecondDerivativeOfLogGamma) {
  constexpr double trigamma_of_one = std::numbers::pi * std::numbers::pi / 6;
  EXPECT_TRUE(near(model::log_gammas_hvp(1, 100, 1).h_shape, 100 * trigamma_of_one - 50));
}

TEST_P(Bodies, PaddingRepeatsAResult) {
  for (const std::size_t n : {53, 211}) EXPECT_EQ(model::added_rows_grad(2, n, 4).d_w, 3.0 * static_cast<double>(n));
}

TEST_P(Bodies, StagesThatSave) {
  const Reals w = wavy(90, 0.9), xs = wavy(203);
  const Expected expected = by_duals(w, [&](const std::vector<Dual>& seeded) {
    std::vector<Dual> scales = seeded;
    for (const int pass : {0, 1}) {
      Dual total;
      for (std::size_t i = 0; i < xs.size(); ++i) {
        const std::vector<Dual> f = model::features_of(seeded, i, xs[i]);
        total = total + f[1] * f.back() * scales[f.size() - 2];
      }
      scales[pass] = total;
    }
    return scales[1];
  });
  const auto g = model::saved_grad(w, sg::shard(xs));
  EXPECT_TRUE(near(g.value, expected.value));
  EXPECT_TRUE(near(g.d_w, expected.gradient));
}

TEST_P(Bodies, PaddingAddsNothingToATotal) {
  const Reals w = wavy(2), xs = wavy(97);
  const Expected expected = by_duals(w, [&](const std::vector<Dual>& seeded) {
    std::vector<Dual> bins(4, seeded[1]);
    for (std::size_t i = 0; i < xs.size(); ++i) model::add_to_bins(bins, seeded, i, xs[i]);
    return bins[0] * bins[1] + log(bins[2]) * bins[3];
  });
  const auto g = model::histogram_grad(w, sg::shard(xs));
  EXPECT_TRUE(near(g.value, expected.value));
  EXPECT_TRUE(near(g.d_w, expected.gradient));
}

/// The long rows make a sparse copy give way to a whole one.
TEST_P(Bodies, HugeVectorReadThroughAnIndex) {
  const Reals w = wavy(std::size_t{1} << 18);
  std::vector<std::size_t> places(203);
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = (i % 150) * (i % 150) * 11;
  for (const auto& [width, in_two_stages] : {std::pair(9U, false), {9U, true}, {5000U, false}}) {
    Reals expected(w.size());
    for (const std::size_t place : places) {
      for (std::size_t j = 0; j < width; ++j) expected[place + j] += 4 * w[place + j];
      expected[place / 2] += 6;
      expected[0] += 2;
    }
    EXPECT_TRUE(near(model::lookups_grad(w, width, in_two_stages, sg::shard(places)).d_w, expected)) << width;
  }
}

TEST_P(Bodies, FloatAndDoubleCaptures) {
  // Small integers, so every sum is exact.
  std::vector<float> xs = counting<float>(101);
  for (float& x : xs) x -= 40;
  constexpr float negative = -40 * 41 / 2.0F, positive = 60 * 61 / 2.0F;
  const auto g = model::in_float_grad({3, 5}, 2, 7, sg::shard(xs));
  EXPECT_EQ(g.value, 2 * (3 * negative + 5 * positive) + 7 * 101);
  EXPECT_EQ(g.d_w, (std::vector{2 * negative, 2 * positive}));
  EXPECT_EQ(g.d_scale, 3 * negative + 5 * positive);
  EXPECT_EQ(g.d_shift, 101);
}

TEST_P(Bodies, EachThreadHasItsOwnThreadLocal) { EXPECT_EQ(model::own_thread_count_grad(2, 200000).d_w, 200000); }

TEST_P(Bodies, LowestElementOfATileThrows) {
  std::vector<float> xs(120, 1);
  xs[97] = 150;
  xs[98] = xs[119] = 250;
  EXPECT_EQ(message_of<std::out_of_range>([&] { model::in_float_grad({3, 5}, 2, 7, sg::shard(xs)); }), "too large");
  EXPECT_EQ(model::in_float_grad({3, 5}, 2, 7, sg::shard(std::vector<float>(120, 1))).d_scale, 5 * 120);
}

} // namespace
