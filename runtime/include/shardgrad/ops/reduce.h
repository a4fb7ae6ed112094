#pragma once

#include <shardgrad/exec/fold.h>
#include <shardgrad/ops/elements.h>
#include <shardgrad/ops/sum.h>

#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

namespace shardgrad {
namespace detail {

template <class Xs, class F, class U, class Op>
U reduce_elements(const char* name, const Xs& xs, F f, const U& identity, Op op) {
  CollectiveCall call(name);
  call.compare("identity", identity).template compare_type<Op>("op");
  const Elements<Xs> elements(call, xs, f);
  if (elements.layout().size() == 0) return identity;
  const auto merge = [&](U& left, U right) { left = static_cast<U>(op(std::move(left), std::move(right))); };
  const auto reduce_chunk = [&](const Chunk& chunk) {
    // The identity enters once, so the result is that of a plain loop even if it is only an initial value.
    std::size_t i = chunk.begin;
    U result = elements.layout().offset() + i == 0 ? identity : elements.call(f, i++);
    for (; i < chunk.end; ++i) merge(result, elements.call(f, i));
    return result;
  };
  return fold_values<U>(elements.layout(), reduce_chunk, merge);
}

template <class T> bool is_nan([[maybe_unused]] const T& value) {
  if constexpr (std::is_floating_point_v<T>) return std::isnan(value);
  else return false;
}

template <class Xs>
using LogSumExp = std::conditional_t<std::is_floating_point_v<ElementValue<Xs>>, ElementValue<Xs>, double>;

} // namespace detail

/// Combines `f` of the elements in order. `op` must be associative, and need not commute.
template <detail::Sequence Xs, class F, class Identity, class Op>
detail::BodyResult<Xs, F> map_reduce(const Xs& xs, F f, Identity identity, Op op) {
  return detail::reduce_elements("map_reduce", xs, std::move(f), static_cast<detail::BodyResult<Xs, F>>(identity),
                                 std::move(op));
}

template <detail::Sequence Xs, class Identity = detail::ElementValue<Xs>, class Op>
detail::ElementValue<Xs> reduce(const Xs& xs, Identity identity, Op op) {
  return detail::reduce_elements("reduce", xs, detail::CopyElement(), static_cast<detail::ElementValue<Xs>>(identity),
                                 std::move(op));
}

/// The largest element, or NaN if any is. No elements give minus infinity, or the lowest integer.
template <detail::Sequence Xs> detail::ElementValue<Xs> max(const Xs& xs) {
  using T = detail::ElementValue<Xs>;
  using Limits = std::numeric_limits<T>;
  static_assert(std::is_arithmetic_v<T>, "shardgrad: max takes numbers; use reduce for other types");
  T lowest = Limits::lowest();
  if constexpr (Limits::has_infinity) lowest = -Limits::infinity();
  return detail::reduce_elements("max", xs, detail::CopyElement(), lowest,
                                 [](T a, T b) { return detail::is_nan(a) || a >= b ? a : b; });
}

/// The smallest element, or NaN if any is. No elements give infinity, or the highest integer.
template <detail::Sequence Xs> detail::ElementValue<Xs> min(const Xs& xs) {
  using T = detail::ElementValue<Xs>;
  using Limits = std::numeric_limits<T>;
  static_assert(std::is_arithmetic_v<T>, "shardgrad: min takes numbers; use reduce for other types");
  const T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  return detail::reduce_elements("min", xs, detail::CopyElement(), highest,
                                 [](T a, T b) { return detail::is_nan(a) || a <= b ? a : b; });
}

/// log(sum(exp(x))) without overflow. No elements give minus infinity.
template <detail::Sequence Xs> detail::LogSumExp<Xs> logsumexp(const Xs& xs) {
  using Result = detail::LogSumExp<Xs>;
  using Wide = detail::Total<Result>;
  const detail::CollectiveCall call("logsumexp");
  const auto largest = static_cast<Wide>(shardgrad::max(xs));
  if (xs.size() == 0) return -std::numeric_limits<Result>::infinity();
  if (!std::isfinite(largest)) return static_cast<Result>(largest);
  const Wide total = map_reduce(xs, [&](auto x) { return std::exp(static_cast<Wide>(x) - largest); });
  return static_cast<Result>(largest + std::log(total));
}

} // namespace shardgrad
