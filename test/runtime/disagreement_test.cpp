// Ranks that reach different operations, or pass different arguments, all throw and can then go on.
#include "modes.h"

#include <functional>
#include <memory>
#include <unordered_map>
#include <variant>

namespace {

namespace sg = shardgrad;
using sg::detail::fingerprint_of;

class Disagreement : public testing::Test {
protected:
  void SetUp() override {
    if (sg::ranks() == 1) GTEST_SKIP() << "one rank cannot disagree";
  }
  void TearDown() override { EXPECT_EQ(sg::sum(values), 45); }

  void expect_differing(const std::string& call, const std::string& cause, sg::detail::FunctionRef<void()> run) const {
    EXPECT_EQ(message_of<std::logic_error>(run),
              "shardgrad: ranks 0 and " + last + " passed different arguments to " + call + ": " + cause);
  }

  const std::size_t odd = sg::rank() == sg::ranks() - 1;
  const std::string last = std::to_string(sg::ranks() - 1);
  const sg::Sharded<double> values = sg::shard(counting(10));
};

TEST_F(Disagreement, NamesTheArgument) {
  const auto one = [](std::size_t) { return 1.0; };
  expect_differing("shard", "'vector' differs", [&] { sg::shard(std::vector{1.0, 2.0 + odd}); });
  expect_differing("shuffle", "'seed' differs", [&] { sg::shuffle(values, odd); });
  expect_differing("batch", "'k' and 'count' differ", [&] { sg::batch(values, 7 * odd, 2 + odd); });
  expect_differing("batch", "'k' differs", [&] { sg::batch(sg::range(9), odd, 2); });
  expect_differing("sum", "the size or layout of 'xs' differs", [&] { sg::sum(sg::range(100 + odd)); });
  expect_differing("sum", "the size or layout of 'xs' differs", [&] { sg::sum(sg::range(odd)); });
  expect_differing("pmap_reduce", "'n' differs", [&] { sg::pmap_reduce(100 * odd, one); });
  expect_differing("broadcast", "'root' differs", [&] { (void)sg::broadcast(1, static_cast<int>(odd)); });
  expect_differing("scatter", "'root' differs", [&] { sg::scatter(counting(5), 99 * static_cast<int>(odd)); });
  expect_differing("reduce", "'identity' differs", [&] { sg::reduce(values, odd, std::plus()); });
  expect_differing("axpy", "'a' differs", [&, y = values]() mutable { sg::axpy(1.0 + odd, values, y); });
  expect_differing("read_csv", "'path' differs", [&] { sg::read_csv(odd ? "a.csv" : "b.csv"); });
  expect_differing("read_csv", "'options' differs", [&] { sg::read_csv("a.csv", {.skip_lines = odd}); });
  expect_differing("map_reduce", "'f' differs", [&] {
    odd ? sg::map_reduce(sg::range(5), one) : sg::map_reduce(sg::range(5), [](std::size_t) { return 2.0; });
  });
}

TEST_F(Disagreement, NamesBothCallsWhateverTheySend) {
  const auto uneven = lopsided(counting(10));
  const std::vector<std::pair<std::string, std::function<void()>>> calls{
      {"sum", [&] { sg::sum(values); }},
      {"max", [&] { sg::max(values); }},
      {"an exchange between ranks",
       [] {
         std::vector<double> long_enough_to_halve(10'000);
         sg::detail::all_reduce(long_enough_to_halve);
       }},
      {"broadcast", [] { (void)sg::broadcast(counting(5000)); }},
      {"reshard", [&] { sg::reshard(uneven, values.layout()); }},
      {"shuffle", [&] { sg::shuffle(values, 1); }},
      {"pmap", [] { sg::pmap(100, [](std::size_t task) { return task; }); }},
      {"the making of a Context", [] { const sg::Context inner(0, nullptr); }},
      {"read_csv", [] { sg::read_csv("absent.csv"); }}};
  for (const auto& [common, run_common] : calls) {
    for (const auto& [other, run_other] : calls) {
      if (common == other) continue;
      EXPECT_EQ(message_of<std::logic_error>(odd ? run_other : run_common),
                "shardgrad: rank 0 reached " + common + " while rank " + last + " reached " + other);
    }
  }
}

TEST_F(Disagreement, IsFoundOnAnyRankInLongSums) {
  for (int culprit = 0; culprit < sg::ranks(); ++culprit) {
    std::vector<double> sums(sg::rank() == culprit ? 5 : 20'000);
    EXPECT_THROW(sg::detail::all_reduce(sums), std::logic_error);
  }
}

TEST_F(Disagreement, WithoutCheckOnlyCallsAreCompared) {
  const sg::Context unchecked(0, nullptr, options_for(1, false, false));
  EXPECT_EQ(sg::reduce(values, odd, std::plus()), 45);
  EXPECT_THROW(odd ? sg::max(values) : sg::sum(values), std::logic_error);
}

struct Padded {
  char tag;
  double weight;
  long double wide;
  const char* note;
};

TEST(Fingerprint, IgnoresPaddingAndAddresses) {
  std::array<Padded, 2> pair;
  for (std::size_t k = 0; k < 2; ++k) {
    std::memset(&pair[k], static_cast<int>(k) + 1, sizeof(Padded));
    pair[k].tag = 'a';
    pair[k].weight = 2;
    pair[k].wide = 3;
  }
  EXPECT_EQ(fingerprint_of(pair[0]), fingerprint_of(pair[1]));
  pair[1].wide += 1e-18L;
  EXPECT_NE(fingerprint_of(pair[0]), fingerprint_of(pair[1]));
  EXPECT_EQ(fingerprint_of(std::make_unique<int>(3)), fingerprint_of(std::make_unique<int>(3)));
  EXPECT_NE(fingerprint_of(std::make_unique<int>(3)), fingerprint_of(std::make_unique<int>(4)));
}

TEST(Fingerprint, SeesEveryByteAndBoundary) {
  for (const std::size_t size : {1, 8, 63, 64, 65, 200}) {
    for (std::size_t place = 0; place < size; ++place) {
      std::string text(size, '\0');
      const std::uint64_t before = fingerprint_of(text);
      text[place] = '\x80';
      EXPECT_NE(fingerprint_of(text), before) << size << ' ' << place;
    }
  }
  for (const std::size_t place : {0, 40'000, 99'999}) {
    std::vector<double> long_array(100'000);
    long_array[place] = 1;
    EXPECT_NE(fingerprint_of(long_array), fingerprint_of(std::vector<double>(100'000)));
  }
  using Ragged = std::vector<std::vector<int>>;
  EXPECT_NE(fingerprint_of(Ragged{{1}, {2, 3}}), fingerprint_of(Ragged{{1, 2}, {3}}));
  EXPECT_NE(fingerprint_of(std::vector{true, false}), fingerprint_of(std::vector{false, true}));
  EXPECT_NE(fingerprint_of(std::variant<int, unsigned>(1)), fingerprint_of(std::variant<int, unsigned>(1U)));
  using Map = std::unordered_map<int, int>;
  EXPECT_EQ(fingerprint_of(Map{{1, 2}, {3, 4}}), fingerprint_of(Map{{3, 4}, {1, 2}}));
  EXPECT_NE(fingerprint_of(Map{{1, 2}, {3, 4}}), fingerprint_of(Map{{1, 4}, {3, 2}}));
}

} // namespace
