#include "../distributed/fixtures.h"
#include "models.sg.h"

namespace {

sg::detail::Traffic traffic_of(sg::detail::FunctionRef<void()> call) {
  const sg::detail::Traffic before = sg::detail::traffic();
  call();
  return {sg::detail::traffic().messages - before.messages, sg::detail::traffic().bytes - before.bytes};
}

TEST(Traffic, AStepOfAStencilSendsItsEdgesAndNothingElse) {
  const auto start = sg::shard(wavy(3000));
  const auto messages_for = [&](int steps) {
    return traffic_of([&] { model::smoothed_vjp(start, steps).pullback(start); }).messages;
  };
  constexpr std::size_t edges_in_both_sweeps = 4;
  EXPECT_EQ(messages_for(12) - messages_for(2), sg::ranks() == 1 ? 0 : 10 * edges_in_both_sweeps);
}

TEST(Traffic, OnlyTheEntriesThatAreLookedUpCrossRanks) {
  constexpr std::size_t n = 20'000, lookups = 5'000, distinct = 5;
  const Reals values = wavy(n);
  const auto table = sg::shard(values);
  const auto keys = sg::map(sg::range(lookups), [](std::size_t k) { return int(k % distinct * (n / distinct)); });
  Reals expected(n);
  for (std::size_t i = 0; i < n; i += n / distinct) expected[i] = values[i] * double(lookups) / distinct;

  model::looked_up_gradient g;
  EXPECT_LT(traffic_of([&] { model::looked_up_grad_into(g, table, values, keys); }).bytes, 3000);
  EXPECT_TRUE(near(sg::gather(g.d_table), expected));
  EXPECT_TRUE(near(g.d_replicated, expected));
}

} // namespace
