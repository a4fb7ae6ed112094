#include "models.sg.h"

#include "../distributed/dual.h"
#include "../distributed/fixtures.h"

#include <sys/resource.h>

#include <numeric>

namespace {

using namespace model;

/// Compares the value, and the slope along one direction through all of `p`.
void expect_matches(const auto& gradient, const Reals& p, const auto& plain) {
  const Reals direction = wavy(p.size(), 2);
  std::vector<Dual> seeded;
  seeded.reserve(p.size());
  for (std::size_t k = 0; k < p.size(); ++k) seeded.emplace_back(p[k], direction[k]);
  const Dual expected = plain(seeded);
  const double slope = std::inner_product(direction.begin(), direction.end(), gradient.d_p.begin(), 0.0);
  EXPECT_NEAR(gradient.value, expected.value, 1e-9 * std::abs(expected.value));
  EXPECT_NEAR(slope, expected.slope, 1e-9 * std::abs(expected.slope));
}

TEST(Loops, ScratchThatMayBeCarriedOver) {
  const Reals p = wavy(5);
  for (const std::size_t count : {3, 1001})
    for (const std::size_t filled : {5, 4}) {
      const Reals xs = wavy(count, 1);
      expect_matches(mixture_grad(p, xs, filled), p, [&](const auto& q) { return mixture_of(q, xs, filled); });
    }
}

TEST(Loops, TheFirstIterationToThrowWins) {
  Reals xs = wavy(1001);
  xs[240] = 5.5;
  xs[251] = 7;
  EXPECT_EQ(message_of<std::domain_error>([&] { mixture_grad(wavy(5), xs, 5); }), "out");
}

TEST(Loops, APullbackOutlivesItsData) {
  const Reals p = wavy(5);
  Reals xs = wavy(1001, 1);
  const Reals expected = mixture_grad(p, xs, 5).d_p;
  const auto run = mixture_vjp(p, xs, 5);
  std::ranges::fill(xs, NAN);
  EXPECT_TRUE(near(run.pullback(1).d_p, expected));
}

TEST(Loops, ScratchThatIsReadAfterwards) {
  const Reals p = wavy(7), xs = wavy(1001, 1);
  expect_matches(last_scores_grad(p, xs, 2), p, [&](const auto& q) { return last_scores_of(q, xs, 2); });
}

TEST(Loops, EntriesThatAreFinalOrOverwritten) {
  const Reals p = wavy(11);
  for (const std::size_t n : {2, 37}) {
    expect_matches(cholesky_grad(p, n), p, [&](const auto& q) { return cholesky_of(q, n, false); });
    expect_matches(reused_cholesky_grad(p, n), p, [&](const auto& q) { return cholesky_of(q, n, true); });
  }
}

TEST(Loops, AStencilInVectorsThatSometimesNeedTheirGuards) {
  for (const std::size_t side : {3, 21, 300})
    for (const bool has_dry_cells : {false, true}) {
      const Reals p = wavy(5 * side);
      Reals dry(p.size());
      for (std::size_t i = 0; has_dry_cells && i < dry.size(); i += 37) dry[i] = 1;
      expect_matches(flow_grad(p, dry, side), p, [&](const auto& q) { return flow_of(q, dry, side); });
    }
}

TEST(Loops, NeighboursWithGapsAcrossSegments) {
  for (const std::size_t n : {14, 25, 268, 269, 600})
    expect_matches(ripples_grad(wavy(n)), wavy(n), [](const auto& q) { return ripples_of(q); });
}

TEST(Loops, CandidatesThatAreNotChosen) {
  const Reals p = wavy(24);
  for (const std::size_t count : {12, 2004}) {
    const Reals xs = wavy(count, 1);
    expect_matches(nearest_grad(p, xs, 4), p, [&](const auto& q) { return nearest_of(q, xs, 4); });
  }
}

TEST(Loops, ALongIntegrationKeepsLittle) {
  const auto peak_kilobytes = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  const Reals p{0.5, 0.8, 0.2};
  const long before = peak_kilobytes();
  for (const std::size_t steps : {10, 90'000})
    expect_matches(integration_grad(p, 100, steps), p, [&](const auto& q) { return integration_of(q, 100, steps); });
  EXPECT_LT(peak_kilobytes() - before, 50'000);
}

TEST(Loops, OneWithNoCountGoesOnWithCheckpoints) {
  const Reals p{0.5, 0.8, 0.25};
  for (const double horizon : {0.0, 3.1, 4500.1})
    expect_matches(until_grad(p, horizon), p, [&](const auto& q) { return until_of(q, horizon); });
}

TEST(Loops, ProductsOfEveryRemainder) {
  for (const std::size_t rows : {1, 7, 30})
    for (const std::size_t width : {3, 13, 50}) {
      const Reals p = wavy(width * width);
      expect_matches(layer_grad(p, rows, width), p, [&](const auto& q) { return layer_of(q, rows, width); });
    }
}

TEST(Loops, TilesLeaveHeavyAndUnevenElements) {
  const Reals p{0.5, 0.8, 0.2};
  for (const std::size_t longest : {9, 5000, 600'000}) {
    std::vector<std::size_t> lengths(203, 6);
    lengths[17] = lengths[202] = longest;
    expect_matches(all_series_grad(p, lengths), p, [&](const auto& q) {
      Dual total;
      for (const std::size_t length : lengths) total = total + series_of(q, length);
      return total;
    });
  }
}

TEST(Loops, AFormulaWithNoTape) {
  for (const Reals& p : {Reals{0.5, 0.8, 0.2}, Reals{-0.5, 0.8, 0.2}})
    expect_matches(formula_grad(p), p, [](const auto& q) { return formula_of(q); });
}

} // namespace
