#include "modes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <stdexcept>

namespace sg = shardgrad;
using std::size_t;
using Doubles = std::vector<double>;

namespace {

class Data : public InEachMode {};
INSTANTIATE_TEST_SUITE_P(Modes, Data, all_modes(), mode_name);

/// Row i is {2i, 2i + 1}.
sg::Rows<double> pairs(size_t n) {
  return sg::make_rows<double>(n, 2,
                               [](size_t i, std::span<double> row) { std::iota(row.begin(), row.end(), 2.0 * i); });
}

template <class T> void expect_round_trips(const std::vector<T>& values) {
  const int last = sg::ranks() - 1;
  const std::vector<T> on_last = sg::rank() == last ? values : std::vector<T>();
  const auto uneven = lopsided(values);
  const auto moved = sg::reshard(sg::scatter(on_last, last), uneven.layout());
  EXPECT_TRUE(moved.layout() == uneven.layout() && std::ranges::equal(moved.local(), uneven.local()));
  EXPECT_TRUE(sg::gather(moved) == values);
  EXPECT_TRUE(sg::gather_to(sg::shard(values), last) == on_last);
  EXPECT_TRUE(sg::broadcast(on_last, last) == values);
}

TEST_P(Data, MovesBetweenLayouts) {
  for (const size_t n : {0, 1, 3000}) expect_round_trips(counting(n));
  expect_round_trips<bool>({true, false, false, true, true});
  expect_round_trips<Doubles>({{1, 2}, {}, {3}, Doubles(900, 4)});
  EXPECT_THROW(sg::scatter(counting(3), sg::ranks()), std::out_of_range);
  EXPECT_THROW(sg::reshard(pairs(4), sg::range(5).layout), std::invalid_argument);
}

TEST_P(Data, BorrowsWithoutCopying) {
  const Doubles mine(2 * sg::rank(), 1.0);
  const auto rows = sg::borrow(std::span(mine), sg::rank() == 0 && sg::ranks() > 1 ? 0 : 2);
  EXPECT_EQ(rows.local().data(), mine.data());
  EXPECT_EQ(sg::reshard(rows, rows.layout()).local().data(), mine.data());
  EXPECT_EQ(rows.cols(), 2U);
  EXPECT_EQ(rows.offset(), static_cast<size_t>(sg::rank() * (sg::rank() - 1) / 2));
  EXPECT_EQ(sg::sum(sg::borrow(mine)), 2 * rows.size());
  EXPECT_THROW(sg::rows_from_local(Doubles(sg::rank() == 0 ? 3 : 4), 2), std::invalid_argument);
}

TEST_P(Data, BalanceEvensOutCosts) {
  const auto balanced = sg::balance(sg::shard(counting(1000)), [](double x) { return x; });
  EXPECT_EQ(sg::gather(balanced), counting(1000));
  EXPECT_NEAR(std::accumulate(balanced.local().begin(), balanced.local().end(), 0.0), 499500.0 / sg::ranks(), 1000);
  EXPECT_THROW(sg::balance(balanced, [](double x) { return 998 - x; }), std::invalid_argument);
}

TEST_P(Data, ShuffleKeepsPairsTogether) {
  const auto shuffled = sg::shuffle(lopsided(counting(300)), 5);
  const auto paired = [](double x, std::span<const double> row) { return int{row[1] == 2 * x + 1}; };
  EXPECT_EQ(sg::map_reduce(sg::zip(shuffled, sg::shuffle(pairs(300), 5)), paired), 300);

  Doubles order = sg::gather(shuffled);
  EXPECT_EQ(order, sg::on_root([] { return sg::gather(sg::shuffle(sg::shard(counting(300)), 5)); }));
  EXPECT_NE(order, sg::gather(sg::shuffle(sg::shard(counting(300)), 6)));
  std::sort(order.begin(), order.end());
  EXPECT_EQ(order, counting(300));
}

TEST(Shuffle, MakesEveryOrderEquallyLikely) {
  std::map<size_t, int> seen;
  for (int seed = 0; seed < 4800; ++seed) {
    const sg::detail::Permutation p(4, seed);
    ++seen[p(0) + 4 * p(1) + 16 * p(2) + 64 * p(3)];
  }
  EXPECT_EQ(seen.size(), 24U);
  for (const auto& [order, count] : seen) EXPECT_NEAR(count, 200, 60);
}

TEST_P(Data, BatchesAreSpreadOverAllRanks) {
  const auto values = lopsided(counting(100));
  for (size_t k = 0; k < 7; ++k) {
    Doubles expected;
    for (size_t i = k; i < 100; i += 7) expected.push_back(static_cast<double>(i));
    const auto chosen = sg::batch(values, k, 7);
    EXPECT_EQ(sg::gather(chosen), expected);
    EXPECT_TRUE(chosen.layout() == sg::range(expected.size()).layout);
  }
  const auto both = sg::batch(sg::zip(sg::range(5), pairs(5)), 1, 3);
  EXPECT_EQ(sg::gather(sg::map(both, [](size_t i, std::span<const double> row) { return 100 * i + row[1]; })),
            (Doubles{103, 409}));
  EXPECT_EQ(sg::batch(values, 150, 200).size(), 0U);
  EXPECT_THROW(sg::batch(values, 7, 7), std::out_of_range);
}

TEST_P(Data, GroupsAreStableAndInKeyOrder) {
  const auto key = [](double x) { return std::fmod(x * 37, 101); };
  std::vector<Doubles> expected(101);
  for (const double x : counting(2000)) expected[static_cast<size_t>(key(x))].push_back(x);
  EXPECT_TRUE(sg::gather(sg::group_by(lopsided(counting(2000)), key)) == expected);
  EXPECT_THROW(sg::group_by(sg::shard(Doubles{1, std::nan("")}), key), std::invalid_argument);

  const auto name = [](std::span<const double> row) { return std::string(row[0] == 2 ? "a" : "b"); };
  EXPECT_TRUE(sg::gather(sg::group_by(pairs(3), name)) == (std::vector<Doubles>{{2, 3}, {0, 1, 4, 5}}));
  EXPECT_EQ(sg::group_by(pairs(0), name).size(), 0U);
}

TEST_P(Data, DotTakesIntegersOnEitherSide) {
  const auto counts = lopsided(std::vector{1, 2, 3});
  const auto weights = sg::shard(Doubles{0.5, 1, 2});
  EXPECT_EQ(sg::dot(counts, weights), 8.5);
  EXPECT_EQ(sg::dot(weights, counts), 8.5);
  EXPECT_EQ(sg::dot(std::pair(3, 2.0), std::pair(3, 2.0)), 4);
}

// Memory that goes back to the system loses its mark.
TEST(Shards, OfTwoSizesDoNotDriveEachOtherOutOfTheCache) {
  const auto exchange_mark = [](size_t count, int mark) {
    const auto memory = sg::detail::allocate_shards(count, sizeof mark);
    return std::exchange(static_cast<int*>(memory.get())[count / 2], mark);
  };
  for (const size_t count : {20'000'000, 1'000'000}) exchange_mark(count, 7);
  for (const size_t count : {20'000'000, 1'000'000}) EXPECT_EQ(exchange_mark(count, 0), 7);
}

TEST(Rng, IsPhiloxAndWorksWithDistributions) {
  sg::Rng zero(0, 0);
  EXPECT_EQ(zero(), 0xe169c58d6627e8d5U); // Philox4x32-10 of a zero counter and key.
  EXPECT_EQ(zero(), 0x9b00dbd8bc57ac4cU);
  sg::Rng skipped(0, 0);
  skipped.discard(2);
  EXPECT_EQ(skipped(), zero());

  const double squares = sg::map_reduce(sg::range(10000), [](size_t i) {
    sg::Rng rng(1, i);
    return std::pow(std::normal_distribution<double>()(rng), 2);
  });
  EXPECT_NEAR(squares / 10000, 1, 0.05);
}

} // namespace
