// How generated code gets a derivative from a formula, and the parameters that a formula may have besides numbers.
#pragma once

#include <shardgrad/special/dual.h>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace shardgrad::detail::inline SG_SIMD_TARGET::special {

/// An argument that counts, and so cannot have a derivative.
struct Whole {
  int count;
  template <class T> Whole(const T& x) : count(static_cast<int>(primal(x))) {}
  operator int() const { return count; }
};

/// As a formula's first parameter, what the library returned.
struct Known {
  double value;
  template <class T> Known(const T& x) : value(primal(x)) {}
};

template <class T> inline constexpr int depth = 0;
template <class T> inline constexpr int depth<Dual<T>> = depth<T> + 1;

/// The known root x of residual(x, parameters...), with the derivatives that keep it one. Each step makes one more
/// order right.
template <class F, class T, class... More> T root_of(Known root, F residual, const T& first, const More&... more) {
  using First = Dual<double>;
  const double slope = residual(First(root.value, 1), First(primal(first)), First(primal(more))...).slope;
  T x = root.value;
  for (int step = 0; step < depth<T>; ++step) {
    const T error = residual(x, first, more...);
    x += or_zero(primal(error) - error, T(1 / slope));
  }
  return x;
}

/// Argument number `position`, with a level of dual numbers for each of the arguments `by`.
inline double seeded(double x, std::size_t /*position*/) { return x; }
template <class... More> auto seeded(double x, std::size_t position, std::size_t by, More... more) {
  const auto inner = seeded(x, position, more...);
  return Dual<std::remove_const_t<decltype(inner)>>(inner, position == by ? 1 : 0);
}

inline double highest_slope(double x) { return x; }
template <class T> double highest_slope(const Dual<T>& x) { return highest_slope(x.slope); }

/// The derivative of `formula` by each of the arguments `by` in turn, where the library gave `value`. It is NaN if the
/// formula's own value is another, since the two are then not the same function there.
template <std::size_t... by, class F, class Real, class... Arguments>
[[gnu::noinline]] Real derivative(F formula, Real value, Arguments... arguments) {
  const auto result = [&]<std::size_t... position>(std::index_sequence<position...>) {
    return formula(seeded(static_cast<double>(arguments), position, by...)...);
  }(std::index_sequence_for<Arguments...>());
  const double expected = static_cast<double>(value), slope = highest_slope(result);
  const double slack = 1e-3 * std::fabs(expected) + 1e-6 * (1 + std::fabs(slope));
  const bool agrees = static_cast<Real>(primal(result)) == value || std::fabs(primal(result) - expected) <= slack;
  return static_cast<Real>(agrees ? slope : not_a_number);
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::special
