#pragma once

#include <shardgrad/data/gather.h>
#include <shardgrad/ops/elements.h>

namespace shardgrad {

/// Element i combines `identity` and elements 0 to i, in order. `op` must be associative, and need not commute.
template <detail::Sequence Xs, class Identity = detail::ElementValue<Xs>, class Op>
Sharded<detail::ElementValue<Xs>> scan(const Xs& xs, Identity identity, Op op) {
  using U = detail::ElementValue<Xs>;
  detail::CollectiveCall call("scan");
  const auto start = static_cast<U>(identity);
  call.compare("identity", start).template compare_type<Op>("op");
  detail::CopyElement copy;
  const detail::Elements<Xs> elements(call, xs, copy);
  const auto merge = [&](U& left, U right) { left = static_cast<U>(op(std::move(left), std::move(right))); };

  // Each chunk is folded, every rank scans the chunks' results, and each chunk runs again from what came before it.
  const Layout chunks = detail::chunk_layout(elements.layout());
  const auto totals = detail::fresh_container<Sharded<U>>(chunks);
  detail::run_chunks(elements.layout(), {}, [&](const detail::Chunk& chunk, double*) {
    const bool is_last = chunks.offset() + chunk.ordinal + 1 == chunks.size();
    U total = elements.call(copy, chunk.begin);
    for (std::size_t i = chunk.begin + 1; i < chunk.end && !is_last; ++i) merge(total, elements.call(copy, i));
    detail::unshared_data(totals)[chunk.ordinal] = std::move(total);
  });
  std::vector<U> before = gather(totals);
  U running = start;
  for (std::size_t k = 0; k < before.size(); ++k) {
    U total = std::move(before[k]);
    before[k] = running;
    if (k + 1 < before.size()) merge(running, std::move(total));
  }

  auto scanned = detail::fresh_container<Sharded<U>>(elements.layout());
  U* const results = detail::unshared_data(scanned);
  detail::run_chunks(elements.layout(), {}, [&](const detail::Chunk& chunk, double*) {
    U total = std::as_const(before)[chunks.offset() + chunk.ordinal];
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
      merge(total, elements.call(copy, i));
      results[i] = total;
    }
  });
  return scanned;
}

} // namespace shardgrad
