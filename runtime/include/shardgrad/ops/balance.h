#pragma once

#include <shardgrad/ops/map.h>

namespace shardgrad {
namespace detail {

/// Throws std::invalid_argument unless the cost is finite and not negative.
double checked_cost(double cost);
/// Collective: the layout whose parts have the most nearly equal sums of `costs`.
Layout balanced_layout(const Sharded<double>& costs);

} // namespace detail

/// The same elements in the same order, cut so that each rank has about the same sum of `cost(element)`.
template <detail::Container Xs, class Cost> Xs balance(const Xs& xs, Cost cost) {
  detail::CollectiveCall call("balance");
  call.compare_sequence(xs).template compare_type<Cost>("cost");
  const Sharded<double> costs =
      map(xs, [&](const auto& element) { return detail::checked_cost(static_cast<double>(cost(element))); });
  return reshard(xs, detail::balanced_layout(costs));
}

} // namespace shardgrad
