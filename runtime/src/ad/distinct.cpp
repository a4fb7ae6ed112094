#include "data/plan_cache.h"
#include "exec/session.h"

#include <shardgrad/ad/distinct.h>

#include <limits>
#include <numeric>
#include <stdexcept>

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

/// Collective.
void require_few_enough(std::size_t distinct, const Layout& layout) {
  std::exception_ptr failure;
  if (distinct > std::numeric_limits<Place>::max())
    failure = std::make_exception_ptr(std::length_error(
        "shardgrad: a fused take or scatter_add has 2^32 indices or more on one rank; use more ranks, or --no-fuse"));
  if (partition_of(layout).parts > 1) throw_if_any_failed(failure);
  else if (failure) std::rethrow_exception(failure);
}

Distinct plan_distinct(const Layout& layout, std::size_t count, Indices indices) {
  const Indices distinct = number_by_chunk(indices, count, layout);
  require_few_enough(distinct.size(), layout);
  const Layout spread =
      (partition_of(layout).parts == 1 ? layout_on_this_rank : layout_from_local_size)(distinct.size());
  Distinct plan{fresh_container<Sharded<std::size_t>>(spread), {}};
  std::ranges::copy(distinct, unshared_data(plan.indices));
  for (std::size_t k = 0; k < count; ++k) {
    Place* const places = unshared_data(plan.places.emplace_back(fresh_container<Sharded<Place>>(layout)));
    for (std::size_t i = 0; i < layout.local_size(); ++i) places[i] = static_cast<Place>(indices[i * count + k]);
  }
  return plan;
}

} // namespace

std::shared_ptr<const Distinct> find_distinct(std::span<const IndexSource> sources, const Layout& layout,
                                              FunctionRef<Indices(std::size_t)> list) {
  const std::size_t threads = partition_of(layout).rank_local ? 1 : session().threads();
  thread_local PlanCache<std::pair<Layout, std::size_t>, Distinct> cache;
  return cache.find(sources, {layout, reproducible() ? 0 : threads}, list,
                    [&] { return plan_distinct(layout, sources.size(), interleaved(sources.size(), layout, list)); });
}

void OpenSums::clear(std::size_t begin, std::size_t end) const {
  if (begin == end) return;
  const auto [lowest, highest] = std::ranges::minmax(std::span(places + begin, places + end));
  std::memset(as<std::byte>(first) + lowest * size, 0, (highest - lowest + std::size_t{1}) * size);
}

} // namespace shardgrad::detail
