// The operations in which elements need other elements.
#pragma once

#include "operations.h"

#ifdef SG_RUNTIME_INCLUDED

namespace shardgrad::prelude {

struct Roll;
struct Take;
struct TakeGroups;
struct ScatterAdd;
struct ScatterAddGroups;

namespace operation {

template <detail::Container Xs> Xs roll(const Xs& xs, std::ptrdiff_t shift) {
  return intrinsic::primitive<Roll, Xs>(xs, shift);
}

template <detail::Container Xs, detail::IndexGroup Group> auto take(const Xs& xs, const Sharded<Group>& indices) {
  std::size_t width = 1; // for fuse-takes
  if constexpr (detail::is_instance<Xs, Rows>) width = xs.cols();
  if constexpr (detail::Index<Group>) return intrinsic::primitive<Take, Xs>(xs, indices, width);
  else return intrinsic::primitive<TakeGroups, detail::Taken<Xs, Group>>(xs, indices);
}

template <detail::Container Xs, detail::Index I> auto take(const Xs& xs, const std::vector<I>& indices) {
  return operation::gather(operation::take(xs, operation::shard(indices)));
}

template <detail::Container Xs, detail::Index I, std::size_t N>
auto take(const Xs& xs, const std::array<I, N>& indices) {
  auto values = operation::take(xs, std::vector<I>(indices.begin(), indices.end()));
  if constexpr (detail::is_instance<Xs, Rows>) {
    return values;
  } else {
    std::array<typename Xs::value_type, N> fixed{};
    for (std::size_t k = 0; k < N; ++k) fixed[k] = std::move(values[k]);
    return fixed;
  }
}

template <detail::IndexGroup Group, detail::Container Values>
auto scatter_add(const Layout& layout, const Sharded<Group>& indices, const Values& values) {
  const Values& beside = intrinsic::primitive<Realign, Values>(values, indices.layout());
  using Rule = std::conditional_t<detail::Index<Group>, ScatterAdd, ScatterAddGroups>; // for fuse-scatters
  return intrinsic::primitive<Rule, detail::Scattered<Values, Group>>(beside, indices, layout);
}

template <detail::IndexGroup Group, detail::Container Values>
auto scatter_add(std::size_t n, const Sharded<Group>& indices, const Values& values) {
  return operation::scatter_add(range(n).layout, indices, values);
}

// Each chunk is folded, every rank scans the chunks' results, and each chunk runs again from what came before it.
template <class Xs, class Identity, class Op> auto scan(const Xs& xs, Identity&& identity, Op&& op) {
  using U = detail::ElementValue<Xs>;
  const Layout layout = layout_for(xs), chunks = chunks_to_fold<U>(layout);
  const auto element = bind_body(xs, layout, copy_element);
  const auto merge = [&](U& left, U right) { left = static_cast<U>(op(std::move(left), std::move(right))); };
  const std::size_t first = detail::first_index(chunks), count = chunks.size();
  const std::vector<U> totals = operation::gather(for_each_chunk<U>(layout, chunks, [&](detail::Chunk chunk) {
    const std::size_t end = first + chunk.ordinal + 1 < count ? chunk.end : chunk.begin; // nothing follows the last
    U total = element(chunk.begin);
    for (std::size_t i = chunk.begin + 1; i < end; ++i) merge(total, element(i));
    return total;
  }));
  std::vector<U> before(count, static_cast<U>(identity));
  for (std::size_t k = 1; k < count; ++k) before[k] = static_cast<U>(op(U(before[k - 1]), U(totals[k - 1])));

  const auto chunk_at = chunk_source(layout, chunks);
  return filled_by<Sharded<U>>(layout, 1, [&](U* results) {
    intrinsic::stage<intrinsic::chunks, void>(&chunks, count, [&](std::size_t k) {
      const detail::Chunk chunk = chunk_at(k);
      U running = std::as_const(before)[first + k];
      for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
        merge(running, element(i));
        prelude::fill(results + i, [&] { return running; });
      }
    });
  });
}

} // namespace operation
} // namespace shardgrad::prelude
#endif
