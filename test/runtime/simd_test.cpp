// Lanes, their operators and their loads and stores, against the same operations on one number at a time.
#include <shardgrad/simd/adjacent.h>
#include <shardgrad/simd/contract.h>
#include <shardgrad/simd/maths.h>

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <type_traits>
#include <vector>

namespace shardgrad::detail {
namespace {

constexpr int narrow = native_lanes<double>;
constexpr int wide = 4 * narrow;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

static_assert(std::is_trivially_copyable_v<Lanes<double, wide>> && std::is_trivially_copyable_v<Lanes<bool, wide>>);
static_assert(sizeof(Lanes<std::int8_t, narrow>) == narrow && alignof(Lanes<std::int8_t, narrow>) == narrow);
static_assert(sizeof(Lanes<float, wide>) == wide * sizeof(float) && alignof(Lanes<double, wide>) == 64);
static_assert(sizeof(Lanes<int*, wide>) == wide * sizeof(int*));

// The values in turn, starting from values[start].
template <int N, class T> Lanes<T, N> cycle(const std::vector<T>& values, std::size_t start = 0) {
  std::array<T, N> lanes{};
  for (std::size_t l = 0; l < N; ++l) lanes[l] = values[(start + l) % values.size()];
  return simd::from_lanes<T, N>([&](int l) { return lanes[l]; });
}

template <class T, int N> std::vector<T> to_vector(const Lanes<T, N>& x) {
  std::vector<T> lanes;
  for (int l = 0; l < N; ++l) lanes.push_back(x[l]);
  return lanes;
}

template <int N, class F> auto tabulate(const F& lane) {
  std::vector<decltype(lane(0))> lanes;
  for (int l = 0; l < N; ++l) lanes.push_back(lane(l));
  return lanes;
}

// Expects lane l of `tile` to be `lane`, an expression in l.
#define EXPECT_LANES(tile, lane)                                                                                       \
  do {                                                                                                                 \
    const auto actual = (tile);                                                                                        \
    using Value = decltype(actual[0]);                                                                                 \
    constexpr int lanes = decltype(actual)::parts * decltype(actual)::part_lanes;                                      \
    expect_equal(#tile, to_vector(actual), tabulate<lanes>([&]([[maybe_unused]] int l) -> Value { return (lane); }));  \
  } while (false)

template <class T>
[[gnu::noinline]] void expect_equal(const char* what, const std::vector<T>& actual, const std::vector<T>& expected) {
  EXPECT_EQ(actual, expected) << what;
}

template <class T, int N> void expect_comparisons(const Lanes<T, N>& a, const Lanes<T, N>& b) {
  EXPECT_LANES(a == b, a[l] == b[l]);
  EXPECT_LANES(a != b, a[l] != b[l]);
  EXPECT_LANES(a < b, a[l] < b[l]);
  EXPECT_LANES(a <= b, a[l] <= b[l]);
  EXPECT_LANES(a > b, a[l] > b[l]);
  EXPECT_LANES(a >= b, a[l] >= b[l]);
}

template <class T, int N> void expect_float_operators() {
  const auto a = cycle<N, T>({1.5, -2, 0.25, 7, -3});
  const auto b = cycle<N, T>({4, -2, -0.5});
  EXPECT_LANES(a + b, a[l] + b[l]);
  EXPECT_LANES(a - b, a[l] - b[l]);
  EXPECT_LANES(a * b, a[l] * b[l]);
  EXPECT_LANES(a / b, a[l] / b[l]);
  EXPECT_LANES(-a, -a[l]);
  EXPECT_LANES(select(a < b, a, b), std::min(a[l], b[l]));
  expect_comparisons(a, cycle<N, T>({T(not_a_number), -2, T(infinity), 1}));
}

template <class T, int N> void expect_integer_operators() {
  using Limits = std::numeric_limits<T>;
  using Exact = __int128_t;
  constexpr int last_bit = (8 * sizeof(T)) - 1;
  for (std::size_t start = 0; start < 35; ++start) {
    const auto a = cycle<N, T>({Limits::min(), Limits::max(), 0, 100, T(-7)}, start);
    const auto b = cycle<N, T>({T(-1), 1, 3, 100, Limits::max(), T(Limits::min() + 1), 64}, start);
    EXPECT_LANES(a + b, Exact{a[l]} + b[l]);
    EXPECT_LANES(a - b, Exact{a[l]} - b[l]);
    EXPECT_LANES(a * b, static_cast<std::uint64_t>(a[l]) * static_cast<std::uint64_t>(b[l]));
    EXPECT_LANES(a / b, Exact{a[l]} / b[l]);
    EXPECT_LANES(a % b, Exact{a[l]} % b[l]);
    EXPECT_LANES(-a, -Exact{a[l]});
    EXPECT_LANES((a & b) | (~a ^ b), (a[l] & b[l]) | (~a[l] ^ b[l]));
    EXPECT_LANES(a << b, static_cast<std::uint64_t>(a[l]) << (b[l] & last_bit));
    EXPECT_LANES(a >> b, a[l] >> (b[l] & last_bit));
    EXPECT_LANES(select(a < b, a, b), std::min(a[l], b[l]));
    const std::vector<T> lanes = to_vector(a);
    EXPECT_EQ(lane_max(a), *std::max_element(lanes.begin(), lanes.end()));
    EXPECT_EQ(lane_sum(a), static_cast<T>(std::accumulate(lanes.begin(), lanes.end(), Exact{0})));
  }
}

TEST(Lanes, StartAsZeroOrASplat) {
  EXPECT_LANES((Lanes<double, wide>{}), 0);
  EXPECT_LANES((Lanes<int*, narrow>{}), nullptr);
  EXPECT_LANES((Lanes<bool, narrow>(true)), true);
  EXPECT_TRUE(std::signbit(Lanes<float, wide>(-0.0F)[wide - 1]));
}

TEST(Lanes, AliasTheirNumbers) {
  Lanes<double, wide> array[2] = {};
  reinterpret_cast<double*>(array)[wide + 3] = 5;
  EXPECT_LANES(array[1], l == 3 ? 5 : 0);
}

TEST(Lanes, FloatOperators) {
  expect_float_operators<double, wide>();
  expect_float_operators<float, narrow>();
}

TEST(Lanes, IntegerOperatorsWrap) {
  expect_integer_operators<std::int8_t, narrow>();
  expect_integer_operators<std::int32_t, wide>();
  expect_integer_operators<std::int64_t, narrow>();
  expect_integer_operators<std::uint64_t, narrow>();
}

TEST(Lanes, MaskOperators) {
  const auto a = cycle<wide, bool>({true, false});
  const auto b = cycle<wide, bool>({true, true, false});
  EXPECT_LANES(a & b, a[l] && b[l]);
  EXPECT_LANES(a | b, a[l] || b[l]);
  EXPECT_LANES(a ^ b, a[l] != b[l]);
  EXPECT_LANES(select(a, b, !b), a[l] == b[l]);
  expect_comparisons(a, b);
}

TEST(Lanes, AnySeesEveryLane) {
  EXPECT_FALSE(any(Lanes<bool, wide>{}));
  for (std::size_t l = 0; l < wide; ++l) EXPECT_TRUE(any(insert(Lanes<bool, wide>{}, l, true))) << l;
}

TEST(Lanes, Convert) {
  const auto x = cycle<wide, double>({-1.75, 0, 100.5, -128.5, 3});
  const auto bytes = convert<std::int8_t>(x);
  EXPECT_LANES(bytes, x[l]);
  EXPECT_LANES(convert<float>(x), x[l]);
  EXPECT_LANES(convert<std::int64_t>(convert<float>(x)), x[l]);
  EXPECT_LANES(convert<std::uint64_t>(bytes), bytes[l]);
  EXPECT_LANES(convert<double>(convert<std::uint32_t>(bytes)), static_cast<std::uint32_t>(bytes[l]));
  EXPECT_LANES(convert<float>(convert<bool>(bytes)), bytes[l] != 0);
  EXPECT_LANES(convert<std::uint64_t>(Lanes<double, narrow>(0x1.8p63)), 0xC000000000000000);
}

TEST(Lanes, ConvertIsUnharmedByLanesOutOfRange) {
  const auto x = cycle<wide, double>({7, not_a_number, -infinity, 1e300});
  const auto in_range = cycle<wide, bool>({true, false, false, false});
  EXPECT_LANES(select(in_range, convert<int>(x), Lanes<int, wide>(7)), 7);
}

TEST(Lanes, AreNumberedAndReachedOneByOne) {
  const auto numbers = lane_numbers(Lanes<bool, wide>{});
  EXPECT_LANES(numbers, l);
  EXPECT_LANES(insert(convert<float>(numbers), 2, -1), l == 2 ? -1 : l);
  EXPECT_EQ(extract(numbers, wide - 1), wide - 1);
}

TEST(Lanes, FloatsAreSummedAsDoubles) {
  const auto x = cycle<wide, float>({0x1p30F, 1});
  constexpr double sum = (0x1p30 + 1) * wide / 2;
  EXPECT_EQ(lane_sum(x), sum);
  EXPECT_EQ(lane_sum(folded(convert<double>(x))), sum);
  EXPECT_EQ(lane_sum(folded(convert<float>(lane_numbers(x)))), wide * (wide - 1) / 2);
}

TEST(Lanes, AZeroFactorCancelsAnyOther) {
  const auto d = cycle<wide, double>({0, -0.0, 2, 3});
  const auto p = cycle<wide, double>({infinity, not_a_number, infinity, 4});
  EXPECT_LANES(mul_or_zero(d, p), (std::array{0.0, 0.0, infinity, 12.0}[l % 4]));
  EXPECT_LANES(mul_or_zero(p, d), (std::array{0.0, 0.0, infinity, 12.0}[l % 4]));
  EXPECT_EQ(mul_or_zero(0.0, infinity), 0);
  EXPECT_EQ(mul_or_zero(not_a_number, 0.0), 0);
  EXPECT_EQ(mul_or_zero(2.0F, 3.0F), 6);
}

// The address of array[stride * (l % 3)] in lane l, so that lanes collide.
template <class T> Lanes<T*, wide> colliding(T* array, std::int64_t stride = 1) {
  const auto bytes = stride * static_cast<std::int64_t>(sizeof(T));
  return offset_by<T>(Lanes<T*, wide>(array), cycle<wide, std::int64_t>({0, bytes, 2 * bytes}));
}

// Masks off, and makes null, the lanes that point at the middle element.
const Lanes<bool, wide> outer_lanes = cycle<wide, bool>({true, false, true});

template <class T> Lanes<T*, wide> without_middle(const Lanes<T*, wide>& p) {
  return select(outer_lanes, p, Lanes<T*, wide>{});
}

TEST(Addresses, Gather) {
  const double numbers[] = {1, 2, 3, 4};
  const bool flags[] = {false, true, true};
  const double* const pointers[] = {&numbers[3], &numbers[0], &numbers[2]};
  EXPECT_LANES(gather(offset_by<const double>(colliding(numbers), sizeof(double))), numbers[1 + (l % 3)]);
  EXPECT_LANES(gather(colliding(flags)), flags[l % 3]);
  EXPECT_LANES(gather(gather(colliding(pointers))), *pointers[l % 3]);
  EXPECT_LANES(gather(without_middle(colliding(numbers)), outer_lanes), l % 3 == 1 ? 0 : numbers[l % 3]);
  EXPECT_LANES(colliding(numbers) == (Lanes<const double*, wide>(numbers)), l % 3 == 0);
}

TEST(Addresses, TheLastLaneWinsAScatter) {
  const auto lane = convert<int>(lane_numbers(Lanes<bool, wide>{}));
  std::vector<int> expected(3);
  for (int l = 0; l < wide; ++l) expected[l % 3] = l;
  std::vector<int> all(3);
  scatter(colliding(all.data()), lane);
  EXPECT_EQ(all, expected);

  std::vector<int> masked(3);
  scatter(without_middle(colliding(masked.data())), lane, outer_lanes);
  expected[1] = 0;
  EXPECT_EQ(masked, expected);
}

TEST(Addresses, ScatterAddKeepsEveryCollidingLane) {
  const auto lane = convert<float>(lane_numbers(Lanes<bool, wide>{}));
  std::vector<double> expected(3);
  for (int l = 0; l < wide; ++l) expected[l % 3] += l % 3 == 1 ? 2 * l : 3 * l;
  std::vector<double> sums(3);
  scatter_add(colliding(sums.data()), lane);
  scatter_add(colliding(sums.data()), lane, Lanes<bool, wide>(true));
  scatter_add(without_middle(colliding(sums.data())), lane, outer_lanes);
  EXPECT_EQ(sums, expected);
}

// Seven numbers are moved in runs of four, two and one. The records overlap.
template <class T> void expect_adjacent_access() {
  constexpr int count = 7;
  constexpr int stride = 2;
  std::vector<T> source((2 * stride) + count);
  std::iota(source.begin(), source.end(), 1);
  Lanes<T, wide> values[count];
  gather_adjacent(without_middle(colliding(source.data(), stride)), values, outer_lanes);
  for (int k = 0; k < count; ++k) EXPECT_LANES(values[k], l % 3 == 1 ? 0 : source[(stride * (l % 3)) + k]);

  std::vector<double> expected(source.size());
  for (int l = 0; l < wide; ++l) {
    for (int k = 0; k < count; ++k) expected[(stride * (l % 3)) + k] += values[k][l];
  }
  std::vector<double> sums(source.size());
  scatter_add_adjacent(without_middle(colliding(sums.data(), stride)), values, outer_lanes);
  EXPECT_EQ(sums, expected);
}

TEST(Addresses, AdjacentNumbers) {
  expect_adjacent_access<double>();
  expect_adjacent_access<float>();
}

} // namespace
} // namespace shardgrad::detail
