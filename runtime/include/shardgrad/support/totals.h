// Member-by-member sums. They are kept in double, where a float would stop growing at 2^24.
#pragma once

#include <shardgrad/support/leaves.h>

namespace shardgrad::detail {

template <class T> struct Widened {
  static_assert(std::is_arithmetic_v<T> || Label<T>,
                "shardgrad: only numbers, and vectors, arrays, tuples and plain structs of them, can be summed");
  using type = std::conditional_t<std::is_same_v<T, float>, double, T>;
};

/// The type in which values of type T are summed.
template <class T> using Total = typename Widened<std::remove_cvref_t<T>>::type;

template <class T>
  requires(Vector<T> && !Label<T>)
struct Widened<T> {
  using type = std::vector<Total<typename T::value_type>>;
};
template <class T, std::size_t N> struct Widened<std::array<T, N>> {
  using type = std::array<Total<T>, N>;
};
template <class T, std::size_t N> struct Widened<T[N]> {
  using type = std::array<Total<T>, N>;
};
template <class... Members> std::tuple<Total<Members>...> total_of_fields(std::tuple<Members...>);
template <Record T> struct Widened<T> {
  using type = decltype(total_of_fields(fields(std::declval<T&>())));
};

/// Converts between a value and its Total.
template <class To, class From> To converted(const From& from) {
  To to{};
  for_each_leaf_pair<Lengths::resize_first>(
      to, from, []<class Leaf>(Leaf& target, const auto& source) { target = static_cast<Leaf>(source); });
  return to;
}

/// Labels keep the value they have in `total`.
template <class Sum, class Term> void add_into(Sum& total, const Term& term) {
  for_each_leaf_pair(total, term, []<class Leaf>(Leaf& target, [[maybe_unused]] const auto& source) {
    if constexpr (std::is_arithmetic_v<Leaf>) target = static_cast<Leaf>(target + source);
  });
}

} // namespace shardgrad::detail
