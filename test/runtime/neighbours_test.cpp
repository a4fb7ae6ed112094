#include "modes.h"

#include <random>

namespace {

namespace sg = shardgrad;
using Reals = std::vector<double>;

class Neighbours : public InEachMode {};
INSTANTIATE_TEST_SUITE_P(Modes, Neighbours, all_modes(), mode_name);

template <class T> std::vector<T> rotated(std::vector<T> values, long k) {
  const long n = std::ssize(values);
  if (n > 0) std::rotate(values.begin(), values.end() - (k % n + n) % n, values.end());
  return values;
}

std::vector<int> random_indices(std::size_t count, int size) {
  std::mt19937 engine(count);
  std::vector<int> indices(count);
  for (int& index : indices) index = static_cast<int>(engine() % size);
  return indices;
}

sg::Rows<double> counting_rows(std::size_t n, std::size_t cols) {
  return sg::map_rows(sg::range(n), cols, [&](std::span<double> row, std::size_t i) {
    for (std::size_t j = 0; j < cols; ++j) row[j] += static_cast<double>(i * cols + j);
  });
}

TEST_P(Neighbours, RollByAnyShift) {
  for (const std::size_t n : {0, 1, 2, 5, 100}) {
    const Reals values = counting(n);
    std::vector<std::string> words;
    for (std::size_t i = 0; i < n; ++i) words.emplace_back(i, 'x');
    const auto even = sg::shard(values);
    for (const long k : {0, 1, -1, 3, -7, 50, 101, -1003}) {
      EXPECT_EQ(sg::gather(sg::roll(even, k)), rotated(values, k));
      EXPECT_EQ(sg::gather(sg::roll(sg::roll(even, 1), k)), rotated(values, k + 1));
      EXPECT_EQ(sg::gather(sg::roll(lopsided(values), k)), rotated(values, k));
      EXPECT_EQ(sg::gather(sg::roll(sg::shard(words), k)), rotated(words, k));
      EXPECT_EQ(sg::gather(sg::roll(counting_rows(n, 3), k)), rotated(counting(3 * n), 3 * k));
    }
  }
}

TEST_P(Neighbours, AShortRollCopiesOnlyEdges) {
  const auto rows = counting_rows(512, 10);
  const auto up = sg::roll(rows, 1), down = sg::roll(rows, -2);
  EXPECT_EQ(up.local().data() + 10, rows.local().data());
  EXPECT_EQ(down.local().data() - 20, rows.local().data());
  EXPECT_EQ(sg::gather(up), rotated(counting(5120), 10));
}

TEST_P(Neighbours, TakeAndScatterAddMatchLoops) {
  for (const auto& [count, n] : {std::pair(0, 3), {1, 1}, {40, 7}, {20, 1000}, {40'000, 50}}) {
    const std::vector<int> indices = random_indices(count, n);
    Reals taken, sums(n);
    for (std::size_t i = 0; i < indices.size(); ++i) taken.push_back(indices[i]), sums[indices[i]] += double(i);
    const auto spread = lopsided(indices);
    EXPECT_EQ(sg::gather(sg::take(sg::shard(counting(n)), spread)), taken);
    EXPECT_EQ(sg::gather(sg::take(lopsided(counting(n)), spread)), taken);
    EXPECT_EQ(sg::gather(sg::scatter_add(n, spread, sg::shard(counting(count)))), sums);
  }
}

TEST_P(Neighbours, IndicesMayComeInGroups) {
  using Pair = std::array<int, 2>;
  const auto values = sg::shard(Reals{10, 11, 12});
  const auto pairs = sg::shard(std::vector<Pair>{{2, 0}, {0, 0}});
  const auto lists = sg::shard(std::vector<std::vector<int>>{{1}, {}, {2, 1}});
  const auto rows = counting_rows(3, 2);
  EXPECT_EQ(sg::gather(sg::take(values, pairs)), (std::vector<std::array<double, 2>>{{12, 10}, {10, 10}}));
  EXPECT_EQ(sg::gather(sg::take(values, lists)), (std::vector<Reals>{{11}, {}, {12, 11}}));
  EXPECT_EQ(sg::gather(sg::take(rows, pairs)), (Reals{4, 5, 0, 1, 0, 1, 0, 1}));
  EXPECT_EQ(sg::gather(sg::take(rows, lists)), (std::vector<Reals>{{2, 3}, {}, {4, 5, 2, 3}}));
  EXPECT_EQ(sg::take(values, std::vector{2, 2, 1}), (Reals{12, 12, 11}));
  EXPECT_EQ(sg::take(values, Pair{1, 0}), (std::array{11.0, 10.0}));
  EXPECT_EQ(sg::gather(sg::scatter_add(3, pairs, sg::take(values, pairs))), (Reals{30, 0, 12}));
  EXPECT_EQ(sg::gather(sg::scatter_add(3, lists, sg::take(values, lists))), (Reals{0, 22, 12}));
  EXPECT_EQ(sg::gather(sg::scatter_add(3, pairs, sg::take(rows, pairs))), (Reals{0, 3, 0, 0, 4, 5}));
}

TEST_P(Neighbours, ScatterAddSumsAsSumDoes) {
  const auto indices = sg::shard(std::vector{2, 0, 2});
  EXPECT_EQ(sg::gather(sg::scatter_add(3, indices, sg::shard(std::vector<Reals>{{1, 2}, {3}, {4, 5}}))),
            (std::vector<Reals>{{3}, {}, {5, 7}}));
  const auto floats = sg::shard(std::vector{0x1p24F, 1.F, 1.F});
  EXPECT_EQ(sg::gather(sg::scatter_add(1, sg::shard(std::vector{0, 0, 0}), floats))[0], 0x1p24F + 2);
}

TEST_P(Neighbours, BadIndicesThrowOnEveryRank) {
  const auto values = sg::shard(counting(4));
  EXPECT_EQ(message_of<std::out_of_range>([&] { sg::take(values, sg::shard(std::vector{0, 1, 2, 4})); }),
            "shardgrad: index 4 is out of range for 4 elements");
  EXPECT_EQ(message_of<std::out_of_range>([&] { sg::scatter_add(9, sg::shard(std::vector{0, -1, 2, 9}), values); }),
            "shardgrad: index -1 is out of range for 9 elements");
  EXPECT_THROW(sg::take(sg::Sharded<double>(), sg::shard(std::vector{0})), std::out_of_range);
  EXPECT_THROW(sg::scatter_add(4, sg::shard(std::vector{0}), values), std::invalid_argument);
  const auto unequal = sg::shard(std::vector<Reals>{{1}, {2, 3}});
  EXPECT_THROW(sg::scatter_add(4, sg::shard(std::vector{3, 3}), unequal), std::invalid_argument);
  EXPECT_THROW(sg::scatter_add(4, sg::shard(std::vector<std::vector<int>>{{0}, {1}}), unequal), std::invalid_argument);
  EXPECT_EQ(sg::sum(values), 6);
}

TEST_P(Neighbours, ALookUpIsPlannedOnceAndSendsEachElementOnce) {
  const auto table = sg::shard(counting(1000));
  const auto indices = sg::map(sg::range(3000), [](std::size_t i) { return i % 3 * 400; });
  const auto bytes_of_take = [&] {
    const std::size_t before = sg::detail::traffic().bytes;
    sg::take(table, indices);
    return sg::detail::traffic().bytes - before;
  };
  const std::size_t first = bytes_of_take(), second = bytes_of_take();
  EXPECT_LE(second, sg::ranks() == 1 ? 0 : std::min<std::size_t>(first - 1, 50 * sg::ranks()));
}

TEST_P(Neighbours, RefilledIndicesArePlannedAgain) {
  const auto table = sg::shard(counting(9));
  std::vector<int> buffer{2};
  const auto indices = sg::borrow(buffer);
  for (const int index : {2, 7}) {
    buffer[0] = index;
    EXPECT_EQ(sg::take(table, indices).local()[0], counting(9)[static_cast<std::size_t>(index)]);
  }
}

TEST_P(Neighbours, ScanKeepsTheOrder) {
  for (const std::size_t n : {0, 1, 2, 300}) {
    std::vector<std::string> letters, prefixes;
    std::string text = ">";
    for (std::size_t i = 0; i < n; ++i) prefixes.push_back(text += letters.emplace_back(1, char('a' + i % 26)));
    EXPECT_EQ(sg::gather(sg::scan(lopsided(letters), ">", std::plus())), prefixes);
  }
}

TEST_P(Neighbours, AxpyAtChangesOnlyTheRowsNamed) {
  const auto indices = sg::shard(std::vector{3, 0, 3});
  const auto steps = counting_rows(3, 2);
  const Reals expected{4, 7, 2, 3, 4, 5, 14, 19};
  auto table = counting_rows(4, 2);
  const auto copy = table;
  sg::axpy_at(1, steps, indices, table);
  const double* const place = table.local().data();
  sg::axpy_at(1, steps, indices, table);
  EXPECT_EQ(sg::gather(table), expected);
  EXPECT_EQ(table.local().data(), place);
  EXPECT_EQ(sg::gather(copy), counting(8));

  Reals replicated = counting(8);
  sg::axpy_at(2, steps, indices, replicated);
  EXPECT_EQ(replicated, expected);
  replicated.pop_back();
  EXPECT_THROW(sg::axpy_at(2, steps, indices, replicated), std::out_of_range);
}

TEST_P(Neighbours, MostlyZeroSumsTravelPacked) {
  Reals sums(100'000);
  sums[0] = sums[50'001] = sums.back() = 1;
  sums[7 + sg::rank()] = -2;
  const std::size_t before = sg::detail::traffic().bytes;
  sg::detail::all_reduce(sums);
  EXPECT_LT(sg::detail::traffic().bytes - before, 2000);
  Reals expected(sums.size());
  expected[0] = expected[50'001] = expected.back() = sg::ranks();
  std::fill_n(expected.begin() + 7, sg::ranks(), -2);
  EXPECT_EQ(sums, expected);
}

} // namespace
