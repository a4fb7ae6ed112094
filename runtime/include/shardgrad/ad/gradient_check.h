// What a generated `f_check_grad` runs.
#pragma once

#include <shardgrad/ad/reals.h>
#include <shardgrad/ad/results.h>
#include <shardgrad/exec/stage.h>
#include <shardgrad/ops/vectors.h>
#include <shardgrad/support/function_ref.h>

namespace shardgrad::detail {

/// An argument for a parameter of type Param, which leaves `x` fit to be passed again.
template <class Param, class T> decltype(auto) pass_again(T& x) {
  using Plain = std::remove_cvref_t<Param>;
  if constexpr (std::is_lvalue_reference_v<Param> && std::is_same_v<Plain, std::remove_const_t<T>>) return (x);
  else return Plain(x);
}

/// A fixed number in [-1, -0.5] or [0.5, 1] for each direction and position.
double direction_entry(std::size_t direction, std::size_t position);

/// `value(direction, step)` is the function that far along a direction, and `slope(direction)` what the gradient gives.
GradientCheck compare_slopes(FunctionRef<double(std::size_t, double)> value, FunctionRef<double(std::size_t)> slope,
                             bool has_floats);

/// A copy whose reals can be changed: a container's elements are shared, so they are copied one level deeper.
template <class T> void unshare(T& x) {
  if constexpr (HasMembers<T>) {
    std::apply([](auto&... members) { (unshare(members), ...); }, Members<T>::differentiable(x));
  } else if constexpr (Container<T>) {
    edit_local(x, [](auto&) {});
  } else if constexpr (holds_reals<T>() && !std::is_floating_point_v<T>) {
    for (const auto& item : items_of(x)) unshare(const_cast<std::remove_cvref_t<decltype(item)>&>(item));
  }
}

/// Calls `visit(real, its derivative, its entry of the direction, whether it is sharded)` for all of a parameter.
template <class T, class F>
void for_each_entry(T& x, const T& d, std::size_t direction, std::size_t& position, F& visit, bool is_sharded = false) {
  if constexpr (std::is_floating_point_v<T>) {
    visit(x, d, direction_entry(direction, position++) * std::max<double>(1, std::abs(x)), is_sharded);
  } else if constexpr (HasMembers<T>) {
    const auto parts = Members<T>::differentiable(x);
    const auto d_parts = Members<T>::differentiable(d);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (for_each_entry(std::get<I>(parts), std::get<I>(d_parts), direction, position, visit, is_sharded), ...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(parts)>>());
  } else if constexpr (holds_reals<T>()) {
    // Ranks hold different numbers of shards, and must still agree on the positions that follow.
    std::size_t own = position + (Container<T> ? static_cast<std::size_t>(rank() + 1) << 32 : 0);
    const auto items = items_of(x);
    for (std::size_t i = 0; i < items.size(); ++i)
      for_each_entry(const_cast<typename decltype(items)::value_type&>(items[i]), items_of(d)[i], direction,
                     Container<T> ? own : position, visit, is_sharded || Container<T>);
    position += Container<T> ? 1 : 0;
  }
}

template <class F, class... X, class... D>
GradientCheck check_gradient(F function, std::tuple<X&...> arguments, std::tuple<const D&...> gradient,
                             bool is_collective) {
  // Calls `visit` on a copy of every real, and returns the copies.
  const auto visit_copies = [&](std::size_t direction, auto visit) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      std::tuple<D...> copies(owned_copy(std::get<I>(arguments))...);
      [[maybe_unused]] std::size_t position = 0;
      ((unshare(std::get<I>(copies)),
        for_each_entry(std::get<I>(copies), std::get<I>(gradient), direction, position, visit)),
       ...);
      return copies;
    }(std::index_sequence_for<D...>());
  };
  bool has_floats = std::is_same_v<std::invoke_result_t<F, D&...>, float>;
  visit_copies(0, [&]<class Real>(Real&, Real, double, bool) { has_floats |= std::is_same_v<Real, float>; });
  const auto value = [&](std::size_t direction, double step) -> double {
    auto moved = visit_copies(
        direction, [&]<class Real>(Real& x, Real, double entry, bool) { x = static_cast<Real>(x + step * entry); });
    return std::apply(function, moved);
  };
  const auto slope = [&](std::size_t direction) {
    double replicated = 0, sharded = 0;
    visit_copies(direction, [&](auto&, double d, double entry, bool is_sharded) {
      (is_sharded ? sharded : replicated) += d * entry;
    });
    if (is_collective) all_reduce({&sharded, 1});
    return replicated + sharded;
  };
  return compare_slopes(value, slope, has_floats);
}

} // namespace shardgrad::detail
