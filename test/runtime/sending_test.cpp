// What may cross ranks, and that it arrives as it was.
#include "modes.h"

#include <complex>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <variant>

namespace {

namespace sg = shardgrad;
using sg::detail::Sendable;

template <class T> struct After {
  int first[3];
  T member;
};
template <class T> struct Derived : After<T> {};
template <class T> class Hiding {
  [[maybe_unused]] T member_{};
};
struct Tagged {
  unsigned kind : 2;
  union {
    int count;
    double weight;
  };
};

template <class T>
constexpr int forms_that_cross =
    Sendable<T> + Sendable<After<T>> + Sendable<Derived<T>> + Sendable<After<T[2]>> + Sendable<std::optional<T>> +
    Sendable<std::variant<int, T>> + Sendable<std::vector<After<T>>> + Sendable<std::unordered_map<int, T>>;
static_assert(forms_that_cross<std::string_view> == 0 && forms_that_cross<const char*> == 0);
static_assert(forms_that_cross<std::span<int>> == 0 && forms_that_cross<Hiding<double*>> == 0);
static_assert(forms_that_cross<double> == 8 && forms_that_cross<std::optional<double>> == 8);
static_assert(forms_that_cross<Hiding<double>> == 8 && forms_that_cross<Tagged> == 8);
static_assert(forms_that_cross<std::complex<double>> == 8);

template <class Items> auto in_order(const Items& items) {
  return std::vector<typename Items::value_type>(items.begin(), items.end());
}

TEST(Sending, KeepsTheOrderOfUnorderedContainers) {
  for (const int size : {0, 1, 12, 300}) {
    std::unordered_map<std::string, int> map;
    std::unordered_multiset<int> set(size == 12 ? 1000 : 0);
    for (int i = 0; i < 2 * size; ++i) map[std::to_string(i * i)] = *set.insert(i * i % 37);
    std::erase_if(map, [](const auto& item) { return item.second % 2 == 0; });

    auto sent = sg::broadcast(map);
    EXPECT_EQ(in_order(sent), in_order(map));
    EXPECT_EQ(in_order(sg::on_root([&] { return set; })), in_order(set));
    for (const auto& copy : sg::pmap(4, [&](std::size_t) { return map; })) EXPECT_EQ(in_order(copy), in_order(map));
    for (const auto& copy : sg::gather(sg::shard(std::vector(3, set)))) EXPECT_EQ(in_order(copy), in_order(set));
    for (int i = 0; i < 500; ++i) sent["new" + std::to_string(i)] = map["new" + std::to_string(i)] = i;
    EXPECT_EQ(in_order(sent), in_order(map));
  }
}

TEST(Sending, AnElementWithAViewStaysOnItsRank) {
  const auto named = sg::map(sg::range(9), [](std::size_t) { return After<std::string_view>{{}, "abc"}; });
  EXPECT_EQ(sg::map_reduce(named, [](const auto& each) { return each.member.size(); }), 27U);
  if (sg::ranks() > 1) {
    EXPECT_THROW(sg::reshard(named, lopsided(counting(9)).layout()), std::logic_error);
  }
}

} // namespace
