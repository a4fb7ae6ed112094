#include "data/plan_cache.h"
#include "exec/session.h"

#include <shardgrad/ad/fused_take.h>

#include <numeric>

namespace shardgrad::detail {
namespace {

using Indices = std::vector<std::size_t>;

/// Returns the indices to take, and replaces each with its place among those.
Indices number_by_chunk(Indices& indices, const Layout& layout) {
  const Layout chunks = chunk_layout(layout);
  const std::size_t length = chunk_length(layout, chunks), longer = longer_chunks(layout, chunks);
  Indices places = indices, distinct;
  for (std::size_t k = 0; k < chunks.local_size() && !reproducible(); ++k) {
    const std::span chunk(&places[k * length + std::min(k, longer)], length + (k < longer ? 1 : 0));
    const Indices own = number_distinct(chunk);
    for (std::size_t& place : chunk) place += distinct.size();
    distinct.insert(distinct.end(), own.begin(), own.end());
  }
  if (reproducible() || 2 * distinct.size() > indices.size()) {
    distinct = std::move(indices);
    std::iota(places.begin(), places.end(), 0);
  }
  indices = std::move(places);
  return distinct;
}

Distinct plan_distinct(const Layout& layout, std::size_t width, Indices indices) {
  Indices distinct = number_by_chunk(indices, layout);
  const Layout spread =
      (partition_of(layout).parts == 1 ? layout_on_this_rank : layout_from_local_size)(distinct.size());
  Distinct plan{fresh_container<Sharded<std::size_t>>(spread), fresh_container<Sharded<std::ptrdiff_t>>(layout)};
  std::ranges::copy(distinct, unshared_data(plan.indices));
  for (std::size_t i = 0; i < indices.size(); ++i)
    unshared_data(plan.offsets)[i] = static_cast<std::ptrdiff_t>((indices[i] - i) * width);
  return plan;
}

} // namespace

std::shared_ptr<const Distinct> find_distinct(const Storage& indices, const void* place, const Layout& layout,
                                              std::size_t width, FunctionRef<Indices()> list) {
  const std::size_t threads = partition_of(layout).rank_local ? 1 : session().threads();
  thread_local PlanCache<std::tuple<Layout, std::size_t, std::size_t>, Distinct> cache;
  return cache.find(indices, place, {layout, width, reproducible() ? 0 : threads}, list,
                    [&] { return plan_distinct(layout, width, list()); });
}

} // namespace shardgrad::detail
