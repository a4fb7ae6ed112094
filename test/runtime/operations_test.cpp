#include "modes.h"

#include <cmath>
#include <complex>
#include <limits>
#include <map>
#include <optional>
#include <stdexcept>

namespace sg = shardgrad;
using std::size_t;
using Doubles = std::vector<double>;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

class Operations : public InEachMode {};
INSTANTIATE_TEST_SUITE_P(Modes, Operations, all_modes(), mode_name);

TEST_P(Operations, MapAndSumAnyNumberOfElements) {
  for (const size_t n : {0, 1, 2, 5, 100, 5000}) {
    const auto values = sg::map(sg::range(n), [](size_t i) { return static_cast<double>(i); });
    EXPECT_EQ(sg::gather(values), counting(n));
    EXPECT_EQ(sg::sum(values), static_cast<double>(n) * (static_cast<double>(n) - 1) / 2);
  }
}

TEST_P(Operations, ZipRealignsLayouts) {
  const auto values = lopsided(counting(2000));
  const auto rows = sg::make_rows<int>(2000, 2, [](size_t i, std::span<int> row) { row[1] = static_cast<int>(i); });
  const auto agree = [](size_t i, std::span<const int> row, double x) {
    return int{row[0] == 0 && row[1] == x && x == i};
  };
  EXPECT_EQ(sg::map_reduce(sg::zip(sg::range(values.layout()), sg::zip(rows, values)), agree), 2000);
  EXPECT_EQ(sg::sum(values), 1999000);
  EXPECT_THROW(sg::zip(values, sg::range(3)), std::invalid_argument);
}

struct Moments {
  long long count;
  float parts[2];
  std::complex<double> phase;
  std::vector<std::pair<int, double>> bins;
  std::string name;
};

TEST_P(Operations, SumsMemberByMember) {
  constexpr long long beyond_double = (1LL << 53) + 1;
  const auto term = [](size_t) { return Moments{beyond_double, {1, 2}, {1, -1}, {{1, 0.5}, {2, 0.25}}, "name"}; };
  for (const Moments& total : {sg::map_reduce(sg::range(9), term), sg::pmap_reduce(9, term)}) {
    EXPECT_TRUE(total.count == 9 * beyond_double && total.parts[1] == 18 && total.phase == std::complex(9.0, -9.0));
    EXPECT_TRUE(total.bins == (std::vector<std::pair<int, double>>{{9, 4.5}, {18, 2.25}}) && total.name == "name");
  }
  EXPECT_TRUE(sg::map_reduce(sg::range(0), term).bins.empty());
}

TEST_P(Operations, VectorsOfUnequalLengthThrow) {
  for (const size_t first_longer : {1, 3, 4, 5})
    EXPECT_THROW(sg::map_reduce(sg::range(6), [&](size_t i) { return Doubles(i < first_longer ? 1 : 2); }),
                 std::invalid_argument);
}

TEST(Sums, OfFloatsKeepGrowing) {
  const auto many = sg::range(20'000'000);
  EXPECT_EQ(sg::map_reduce(many, [](size_t) { return 1.F; }), 2e7F);
  EXPECT_EQ(sg::accumulate(many, 0.F, [](float& total, size_t) { total += 1; }), 2e7F);
}

TEST_P(Operations, ReduceKeepsOrder) {
  const auto join = [](const std::string& a, const std::string& b) { return a + b; };
  for (const size_t n : {0, 2, 1500}) {
    std::string expected = ">";
    for (size_t i = 0; i < n; ++i) expected += std::to_string(i);
    EXPECT_EQ(sg::map_reduce(sg::range(n), [](size_t i) { return std::to_string(i); }, ">", join), expected);
  }
  EXPECT_EQ(sg::reduce(sg::shard(Doubles{0.5, 3, 5}), 1, [](double a, double b) { return a * b; }), 7.5);
}

TEST_P(Operations, Extremes) {
  const auto values = sg::shard(Doubles{3, -7, 1000, 1000, 2});
  EXPECT_EQ(sg::max(values), 1000);
  EXPECT_EQ(sg::min(values), -7);
  EXPECT_DOUBLE_EQ(sg::logsumexp(values), 1000 + std::log(2));
  for (size_t place = 0; place < 5; ++place) {
    Doubles spoiled{1, infinity, 3, -infinity, 5};
    spoiled[place] = std::nan("");
    const auto xs = sg::shard(spoiled);
    EXPECT_TRUE(std::isnan(sg::max(xs)) && std::isnan(sg::min(xs)) && std::isnan(sg::logsumexp(xs)));
  }
  EXPECT_EQ(sg::logsumexp(sg::shard(Doubles{-infinity, -infinity})), -infinity);
  EXPECT_EQ(sg::max(sg::Sharded<double>()), -infinity);
}

TEST_P(Operations, AccumulateCountsItsStartOnce) {
  const auto histogram =
      sg::accumulate(sg::range(100), Doubles{0, 0, 7}, [](Doubles& bins, size_t i) { ++bins[i % 3]; });
  EXPECT_EQ(histogram, (Doubles{34, 33, 40}));
}

TEST_P(Operations, TasksReturnInOrder) {
  for (const size_t n : {0, 1, 4, 60})
    EXPECT_EQ(sg::pmap(n, [](size_t task) { return static_cast<double>(task); }), counting(n));
  using Lookup = std::map<std::string, std::optional<std::vector<bool>>>;
  const Lookup lookup{{"none", std::nullopt}, {"some", std::vector{true, false}}};
  const auto [number, text, copy] =
      sg::parallel([] { return 1.5; }, [] { return std::string("two"); }, [&] { return Lookup(lookup); });
  EXPECT_TRUE(number == 1.5 && text == "two" && copy == lookup);
}

TEST_P(Operations, InsideABodyAreRankLocal) {
  const Doubles results = sg::pmap(5, [](size_t task) {
    const auto values = sg::shuffle(sg::from_local(counting(task + 1)), 1);
    const double tasks = sg::pmap_reduce(3, [&](size_t) { return sg::sum(values); });
    return tasks + sg::max(sg::scatter(sg::gather(values))) + sg::on_root([] { return 0.5; });
  });
  EXPECT_EQ(results, (Doubles{0.5, 4.5, 11.5, 21.5, 34.5}));

  const auto outer = sg::shard(counting(4));
  EXPECT_THROW(sg::pmap_reduce(3, [&](size_t) { return sg::sum(outer); }), std::logic_error);
}

TEST_P(Operations, TheLowestExceptionReachesEveryRank) {
  for (const size_t first : {99, 41, 0}) {
    const auto body = [&](size_t i) { return i < first ? 1.0 : throw std::domain_error(std::to_string(i)); };
    const std::string expected = std::to_string(first);
    EXPECT_EQ(message_of<std::domain_error>([&] { sg::map(sg::range(100), body); }), expected);
    EXPECT_EQ(message_of<std::domain_error>([&] { sg::map_reduce(sg::range(100), body); }), expected);
    EXPECT_EQ(message_of<std::domain_error>([&] { sg::map_reduce(sg::range(100), body, 0, std::plus()); }), expected);
    EXPECT_EQ(message_of<std::domain_error>([&] { sg::pmap_reduce(100, body); }), expected);
    EXPECT_EQ(sg::pmap_reduce(first, body), first);
  }
}

TEST_P(Operations, AnOperatorMayThrow) {
  const auto at_most_nine = [](double a, double b) { return a + b <= 9 ? a + b : throw std::overflow_error("ten"); };
  EXPECT_EQ(message_of<std::overflow_error>([&] { sg::reduce(sg::shard(Doubles(10, 1)), 0, at_most_nine); }), "ten");
}

void throw_on_root(const std::exception_ptr& error) {
  sg::on_root([&] { std::rethrow_exception(error); });
}

template <class Error> void expect_to_cross_ranks(const Error& error) {
  EXPECT_EQ(message_of<Error>([&] { throw_on_root(std::make_exception_ptr(error)); }), error.what());
}

TEST(Exceptions, KeepTheirStandardTypeAndMessage) {
  expect_to_cross_ranks(std::bad_alloc());
  expect_to_cross_ranks(std::bad_optional_access());
  expect_to_cross_ranks(std::out_of_range("far"));
  expect_to_cross_ranks(std::system_error(std::make_error_code(std::errc::no_space_on_device), "saving"));

  struct Custom : std::range_error {
    using range_error::range_error;
  };
  EXPECT_EQ(message_of<std::range_error>([] { throw_on_root(std::make_exception_ptr(Custom("mine"))); }), "mine");
  EXPECT_ANY_THROW(throw_on_root(std::make_exception_ptr(42)));
}

struct Model {
  float scale;
  int layers;
  sg::Sharded<Doubles> ragged;
  std::array<double, 2> shift;
};

TEST_P(Operations, ParametersActAsVectors) {
  const Model x{2, 7, sg::shard(std::vector<Doubles>{{1}, {}, {3, 4}}), {5, 6}};
  EXPECT_EQ(sg::flatten(x), (Doubles{2, 1, 3, 4, 5, 6}));
  EXPECT_EQ(sg::dot(x, x), 91);

  Model y = sg::zeros_like(x);
  EXPECT_EQ(sg::flatten(y), Doubles(6));
  y.ragged = lopsided(sg::gather(y.ragged));
  sg::unflatten(counting(6), y);
  sg::axpy(10, x, y);
  EXPECT_EQ(sg::flatten(y), (Doubles{20, 11, 32, 43, 54, 65}));

  EXPECT_THROW(sg::unflatten(counting(5), y), std::invalid_argument);
  y.ragged = sg::shard(std::vector<Doubles>{{1}, {}, {3}});
  EXPECT_THROW(sg::axpy(1, x, y), std::invalid_argument);
}

} // namespace
