#include "copies.sg.h"
#include "fixtures.h"
#include "packed_heap.h"

namespace {

using model::Way;

class Copies : public InEachMode {};
INSTANTIATE_TEST_SUITE_P(Modes, Copies, threaded_modes(), threaded_mode_name);

constexpr std::array ways{Way::one_sum, Way::two_stages, Way::tasks};

template <class Real, class Gradient, class GradientInto> void expect_last_entries(GradientInto gradient_into) {
  // The longer rows go to lasting copies.
  for (const std::size_t length : {4, 6000}) {
    const std::vector rows(4, std::vector<Real>(length, 1));
    std::vector expected(4, std::vector<Real>(length));
    for (std::size_t row = 0; row < 4; ++row) {
      expected[row].front() = 40;
      expected[row].back() = static_cast<Real>(40 * (row + 1));
    }
    for (const Way way : ways) {
      Gradient g;
      g.d_rows.resize(4);
      // Another order on each rank, as their heaps may differ.
      for (std::size_t k = 0; k < 4; ++k)
        resize_packed(g.d_rows[(7 - k + static_cast<std::size_t>(sg::rank())) % 4], length);
      const Real* const storage = g.d_rows[0].data();
      gradient_into(g, rows, way);
      EXPECT_EQ(g.d_rows, expected) << length << ' ' << static_cast<int>(way);
      EXPECT_EQ(g.d_rows[0].data(), storage);
    }
  }
}

TEST_P(Copies, VectorsThatTouch) {
  expect_last_entries<double, model::last_doubles_gradient>(model::last_doubles_grad_into);
  expect_last_entries<float, model::last_floats_gradient>(model::last_floats_grad_into);
}

TEST_P(Copies, HugeVectorsThatTouch) {
  for (const std::size_t b_length : {100, 1 << 18}) {
    const Reals a(1 << 18), b(b_length);
    model::indexed_from_the_end_gradient g;
    resize_packed(g.d_a, a.size());
    resize_packed(g.d_b, b.size());
    ASSERT_EQ(g.d_a.data() + a.size(), g.d_b.data());
    model::indexed_from_the_end_grad_into(g, a, b);
    Reals d_a = a, d_b = b;
    std::fill_n(d_a.rbegin(), 100, 2);
    std::fill_n(d_b.begin(), 100, 3);
    EXPECT_TRUE(near(g.d_a, d_a));
    EXPECT_TRUE(near(g.d_b, d_b));
  }
}

TEST_P(Copies, MembersOfAGradientTouch) {
  for (const std::size_t length : {1, 20'000}) {
    for (const Way way : ways) {
      const auto g = model::ends_of_members_grad({Reals(length), {}}, {}, way);
      EXPECT_EQ(g.d_a.first[0], 100);
      EXPECT_EQ(g.d_a.last, (std::array{0.0, 50.0}));
      EXPECT_EQ(g.d_b, (std::array{0.0, 100.0}));
    }
  }
}

TEST_P(Copies, StagesThatEachReadOneLayer) {
  // Every layer doubles x: 1/2 from each branch, and 1 from the 4,096 elements.
  constexpr std::size_t depth = 5, n = 4096;
  for (const std::size_t length : {200, 20'000}) {
    model::Weights weights{Reals(length, 0.5), std::vector(length, 0.5F)};
    std::fill_n(weights.right.begin() + 100, 8, 1.0F / n);
    const auto run = model::layer_by_layer_vjp(std::vector(depth + 1, weights), 3, n);
    for (const double seed : {1, -2}) {
      const auto d = run.pullback(seed);
      EXPECT_EQ(d.d_x, seed * 32);
      for (std::size_t k = 0; k <= depth; ++k) {
        const double slope = k < depth ? seed * 3 * 16 : 0;
        model::Weights expected{Reals(length), std::vector<float>(length)};
        expected.left[k] = slope;
        expected.right[k] = static_cast<float>(slope);
        std::fill_n(expected.right.begin() + 100, 8, static_cast<float>(slope * n / 8));
        EXPECT_EQ(d.d_layers[k].left, expected.left) << length << ' ' << k;
        EXPECT_EQ(d.d_layers[k].right, expected.right) << length << ' ' << k;
      }
    }
  }
}

} // namespace
