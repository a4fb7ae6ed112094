#include "fixtures.h"
#include "maps.sg.h"

namespace {

class Maps : public testing::TestWithParam<sg::Options> {
protected:
  /// Each rank inserts the cells in an order of its own.
  static maps::Effects effects_with(double cell, float slope, int first) {
    maps::Effects effects{{}, {{{"even", {{0, slope}, 3}}, {"odd", {{0, slope}, 3}}}}};
    for (int k = first; k < first + 6; ++k) effects.cells[{k % 2, k % 3}] = cell;
    return effects;
  }

private:
  sg::Context context_{0, nullptr, GetParam()};
};
INSTANTIATE_TEST_SUITE_P(Modes, Maps, threaded_modes(), threaded_mode_name);

// Cell k is read by the 100 elements k + 6 j, whose sum is 100 k + 29700.
TEST_P(Maps, BodiesAddToEachNode) {
  const maps::Effects effects = effects_with(0.5, 2, sg::rank());
  const auto expect_gradient = [](const maps::Effects& d) {
    for (int k = 0; k < 6; ++k) EXPECT_EQ(d.cells.at({k % 2, k % 3}), 100 * k + 29700);
    EXPECT_EQ(d.groups[0].at("even").slopes, (std::vector<float>{0, 89700}));
    EXPECT_EQ(d.groups[0].at("odd").slopes, (std::vector<float>{0, 90000}));
    EXPECT_EQ(d.groups[0].at("odd").size, 0);
  };
  auto g = maps::crossed_grad(effects_with(1, 1, 3), 12);
  maps::crossed_grad_into(g, effects, 600);
  expect_gradient(g.d_effects);
  const auto recorded = maps::crossed_vjp(effects, 600);
  recorded.pullback(3);
  expect_gradient(recorded.pullback(1).d_effects);
  EXPECT_TRUE(maps::crossed_check_grad(effects, 12));
}

TEST_P(Maps, TangentsAreMatchedByKey) {
  const maps::Effects effects = effects_with(0.5, 2, sg::rank());
  maps::Effects tangent = effects_with(0, 0, 4);
  tangent.cells.at({1, 2}) = 1;
  EXPECT_EQ(maps::crossed_jvp(effects, 600, tangent).d_value, 30200);
  const auto h = maps::crossed_hvp(effects, 600, tangent);
  EXPECT_EQ(h.h_effects.cells.at({1, 2}), 60400);
  EXPECT_EQ(h.h_effects.cells.at({0, 2}), 0);
  EXPECT_EQ(h.d_effects.cells.at({0, 2}), 29900);

  tangent.cells.erase({1, 2});
  tangent.cells[{2, 1}] = 1;
  EXPECT_THROW(maps::crossed_jvp(effects, 600, tangent), std::invalid_argument);
}

TEST_P(Maps, KeysAreData) {
  using Masses = std::multimap<double, double>;
  const Masses masses{{2, 3}, {2, 5}, {-1, 4}};
  const Masses expected{{2, 12}, {2, 20}, {-1, -8}};
  EXPECT_EQ(maps::moment_grad(masses).d_masses, expected);
  EXPECT_EQ(maps::moment_vjp(masses).pullback(1).d_masses, expected);
  EXPECT_EQ(maps::moment_jvp(masses, {{2, 0}, {2, 1}, {-1, 1}}).d_value, 12);
}

} // namespace
