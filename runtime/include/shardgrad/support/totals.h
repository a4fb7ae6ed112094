// Member-by-member sums. They are kept in double, where a float would stop growing at 2^24.
#pragma once

#include <shardgrad/support/traversal.h>

namespace shardgrad::detail {

template <class T> using WideScalar = std::conditional_t<std::is_same_v<T, float>, double, T>;

template <class T> struct Widened {
  static_assert(std::is_arithmetic_v<T> || Label<T>,
                "shardgrad: only numbers, and vectors, arrays, tuples and plain structs of them, can be summed");
  using type = WideScalar<T>;
};

/// The type in which values of type T are summed.
template <class T> using Total = typename Widened<std::remove_cvref_t<T>>::type;

template <class T>
  requires(Vector<T> && !Label<T>)
struct Widened<T> {
  using type = std::vector<Total<ItemOf<T>>>;
};
template <class T, std::size_t N> struct Widened<std::array<T, N>> {
  using type = std::array<Total<T>, N>;
};
template <class T, std::size_t N> struct Widened<T[N]> {
  using type = std::array<Total<T>, N>;
};
template <Components T> struct Widened<T> {
  using type = std::array<Total<ItemOf<T>>, sizeof(T) / sizeof(ItemOf<T>)>;
};
template <class T>
  requires DenseMatrix<T> || SparseMatrix<T>
struct Widened<T> {
  using type = typename std::remove_cvref_t<
      decltype(std::declval<const T&>().template cast<WideScalar<ItemOf<T>>>())>::PlainObject;
};
template <class T>
  requires Quaternion<T> || Transform<T>
struct Widened<T> {
  using type = Total<DensePart<T>>;
};
template <class... Members> std::tuple<Total<Members>...> total_of_fields(std::tuple<Members...>);
template <Record T> struct Widened<T> {
  using type = decltype(total_of_fields(std::declval<FieldsOf<T>>()));
};

template <class To, class From> void convert_into(To& to, const From& from) {
  if constexpr (Composite<To>) {
    if constexpr (TraitsOf<To>::is_numeric) TraitsOf<To>::refill(to, shape_of(from), [](void*, std::size_t) {});
    for_each_part([](auto& target, const auto& source) { convert_into(target, source); }, to, from);
  } else {
    to = static_cast<To>(from);
  }
}

/// Converts between a value and its Total.
template <class To, class From> To converted(const From& from) {
  To to{};
  convert_into(to, from);
  return to;
}

/// As `T{}`, but a matrix of fixed size is zero too.
template <class T> T empty_sum() {
  const auto clear = []<class Part>(const auto& self, [[maybe_unused]] Part& part) -> void {
    if constexpr (FixedMatrix<Part>) dense_part(part).setZero();
    else if constexpr (Components<Part>) part = zero_components<Part>();
    else if constexpr (Composite<Part>) for_each_part([&](auto& inner) { self(self, inner); }, part);
  };
  T sum{};
  clear(clear, sum);
  return sum;
}

/// The same without the numbers that the members' initialisers give.
template <class T> T zero_sum() {
  const auto clear = []<class Leaf>([[maybe_unused]] Leaf& leaf) {
    if constexpr (std::is_arithmetic_v<Leaf>) leaf = Leaf{};
  };
  T sum = empty_sum<T>();
  for_each_leaf(clear, sum);
  return sum;
}

/// Labels keep the value they have in `total`.
template <class Sum, class Term> void add_into(Sum& total, const Term& term) {
  const auto add = []<class Leaf>(Leaf& target, [[maybe_unused]] const auto& source) {
    if constexpr (std::is_arithmetic_v<Leaf>) target = static_cast<Leaf>(target + source);
  };
  for_each_leaf(add, total, term);
}

} // namespace shardgrad::detail
