#include "data/plan_cache.h"
#include "exec/session.h"

#include <shardgrad/ad/distinct.h>

#include <numeric>

namespace shardgrad::detail {
namespace {

using Indices = std::vector<std::size_t>;

/// Returns the indices to take, and replaces each with its place among those. An element has `count` of them.
Indices number_by_chunk(Indices& indices, std::size_t count, const Layout& layout) {
  const Layout chunks = chunk_layout(layout);
  const std::size_t length = chunk_length(layout, chunks), longer = longer_chunks(layout, chunks);
  Indices places = indices, distinct;
  for (std::size_t k = 0; k < chunks.local_size() && !reproducible(); ++k) {
    const auto chunk =
        std::span(places).subspan((k * length + std::min(k, longer)) * count, (length + (k < longer ? 1 : 0)) * count);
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

/// Element by element, which is an order that does not depend on the ranks.
Indices interleaved(std::size_t count, const Layout& layout, FunctionRef<Indices(std::size_t)> list) {
  Indices all(count * layout.local_size());
  for (std::size_t k = 0; k < count; ++k)
    for (std::size_t i = 0; const std::size_t index : list(k)) all[i++ * count + k] = index;
  return all;
}

Distinct plan_distinct(const Layout& layout, std::size_t width, std::size_t count, Indices indices) {
  const Indices distinct = number_by_chunk(indices, count, layout);
  const Layout spread =
      (partition_of(layout).parts == 1 ? layout_on_this_rank : layout_from_local_size)(distinct.size());
  Distinct plan{fresh_container<Sharded<std::size_t>>(spread), {}};
  std::ranges::copy(distinct, unshared_data(plan.indices));
  for (std::size_t k = 0; k < count; ++k) {
    std::ptrdiff_t* const offsets =
        unshared_data(plan.offsets.emplace_back(fresh_container<Sharded<std::ptrdiff_t>>(layout)));
    for (std::size_t i = 0; i < layout.local_size(); ++i)
      offsets[i] = static_cast<std::ptrdiff_t>((indices[i * count + k] - i) * width);
  }
  return plan;
}

} // namespace

std::shared_ptr<const Distinct> find_distinct(std::span<const IndexSource> sources, const Layout& layout,
                                              std::size_t width, FunctionRef<Indices(std::size_t)> list) {
  const std::size_t threads = partition_of(layout).rank_local ? 1 : session().threads();
  thread_local PlanCache<std::tuple<Layout, std::size_t, std::size_t>, Distinct> cache;
  return cache.find(sources, {layout, width, reproducible() ? 0 : threads}, list, [&] {
    return plan_distinct(layout, width, sources.size(), interleaved(sources.size(), layout, list));
  });
}

void OpenSums::clear(std::size_t begin, std::size_t end) const {
  std::size_t first = ~std::size_t{0}, last = 0;
  for (std::size_t i = begin; i < end; ++i) {
    const std::size_t place = i * width + static_cast<std::size_t>(offsets[i]);
    first = std::min(first, place), last = std::max(last, place);
  }
  if (begin < end) std::memset(as<std::byte>(items) + first * item_size, 0, (last - first + width) * item_size);
}

} // namespace shardgrad::detail
