#include "data/plan_cache.h"

#include <shardgrad/data/lookup.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <string>

namespace shardgrad::detail {
namespace {

using Indices = std::vector<std::size_t>;

thread_local std::uint64_t lookups_planned = 0;

/// As `number_distinct`, but with repeats, and in the order of the owners and then of the indices.
Indices number_each(Indices& indices, const Partition& owners) {
  Indices next(static_cast<std::size_t>(owners.parts) + 1), wanted(indices.size());
  for (const std::size_t index : indices) ++next[static_cast<std::size_t>(owners.owner(index)) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (std::size_t& index : indices) {
    const std::size_t place = next[static_cast<std::size_t>(owners.owner(index))]++;
    wanted[place] = std::exchange(index, place);
  }
  return wanted;
}

std::vector<Transfer> runs_by_owner(const Indices& wanted, const Partition& owners) {
  std::vector<Transfer> runs;
  for (auto first = wanted.begin(); first != wanted.end();) {
    const int peer = owners.owner(*first);
    const auto last =
        std::partition_point(first, wanted.end(), [end = owners.start(peer + 1)](auto x) { return x < end; });
    runs.push_back({peer, static_cast<std::size_t>(first - wanted.begin()), static_cast<std::size_t>(last - first)});
    first = last;
  }
  return runs;
}

/// Tells each owner what this rank wants of it, and lists what is wanted here.
void ask_owners(Lookup& lookup, const Indices& wanted, const Layout& table) {
  Route& route = lookup.route;
  std::vector<Bytes> parcels(route.is_collective ? static_cast<std::size_t>(peer_count()) : 1);
  ++lookups_planned;
  for (Bytes& parcel : parcels) encode(parcel, lookups_planned);
  for (const Transfer& run : route.arriving)
    encode_each(parcels[static_cast<std::size_t>(run.peer)], &wanted[run.first], run.count);
  if (route.is_collective) exchange_all(parcels);
  route.shape = decoded<std::uint64_t>(parcels[0]);
  for (int peer = 0; const Bytes& parcel : parcels) {
    Reader in(parcel.view().subspan(sizeof route.shape));
    const std::size_t first = lookup.offered.size(), count = parcel.size() / sizeof(std::size_t) - 1;
    lookup.offered.resize(first + count);
    decode_each(in, lookup.offered.data() + first, count);
    if (count > 0) route.leaving.push_back({peer, first, count});
    ++peer;
  }
  for (std::size_t& index : lookup.offered) index -= table.offset();
}

Lookup plan(const Layout& layout, const Layout& table, bool repeats, Indices indices) {
  Lookup lookup;
  lookup.route.is_collective = layout.size() > 0 && partition_of(layout).parts > 1;
  lookup.route.self = partition_of(layout).my_part;
  const std::exception_ptr failure = first_out_of_range(indices, table.size());
  if (lookup.route.is_collective) throw_if_any_failed(failure);
  else if (failure) std::rethrow_exception(failure);
  const Partition& owners = partition_of(table);
  const Indices wanted = repeats ? number_each(indices, owners) : number_distinct(indices);
  lookup.places = std::move(indices);
  lookup.wanted = wanted.size();
  lookup.route.arriving = runs_by_owner(wanted, owners);
  ask_owners(lookup, wanted, table);
  return lookup;
}

} // namespace

Indices number_distinct(std::span<std::size_t> indices) {
  Indices wanted;
  const std::size_t largest = indices.empty() ? 0 : std::ranges::max(indices);
  if (largest / 4 < indices.size()) {
    Indices places(largest + 1);
    for (const std::size_t index : indices) places[index] = 1;
    for (std::size_t index = 0; index <= largest; ++index)
      if (std::exchange(places[index], wanted.size()) != 0) wanted.push_back(index);
    for (std::size_t& index : indices) index = places[index];
    return wanted;
  }
  std::vector<std::pair<std::size_t, std::size_t>> sorted(indices.size());
  for (std::size_t k = 0; k < indices.size(); ++k) sorted[k] = {indices[k], k};
  std::ranges::sort(sorted);
  for (const auto& [index, k] : sorted) {
    if (wanted.empty() || wanted.back() != index) wanted.push_back(index);
    indices[k] = wanted.size() - 1;
  }
  return wanted;
}

// A negative index has become a huge one.
std::exception_ptr first_out_of_range(const Indices& indices, std::size_t size) {
  const auto found = std::ranges::find_if(indices, [&](std::size_t index) { return index >= size; });
  if (found == indices.end()) return nullptr;
  return std::make_exception_ptr(std::out_of_range("shardgrad: index " +
                                                   std::to_string(static_cast<std::ptrdiff_t>(*found)) +
                                                   " is out of range for " + std::to_string(size) + " elements"));
}

void throw_ragged_rows(std::size_t cols, std::size_t indices) {
  throw_for_argument(std::invalid_argument("shardgrad: a row of " + std::to_string(cols) +
                                           " values cannot be split among " + std::to_string(indices) + " indices"));
}

const std::vector<std::vector<std::size_t>>& Lookup::shares(std::size_t count) const {
  if (shares_.size() == count) return shares_;
  Indices before(wanted + 1); // how many indices name an earlier element
  for (const std::size_t place : places) ++before[place + 1];
  std::partial_sum(before.begin(), before.end(), before.begin());
  std::vector<Indices> lists(count);
  for (std::size_t k = 0; k < places.size(); ++k) lists[before[places[k]] * count / places.size()].push_back(k);
  return shares_ = std::move(lists);
}

std::shared_ptr<const Lookup> find_lookup(IndexSource indices, const Layout& table, Purpose purpose,
                                          FunctionRef<Indices()> list) {
  const Layout& layout = indices.storage.layout;
  require_same_ranks(layout, table);
  const bool repeats = purpose == Purpose::sum && !in_body() && reproducible();
  thread_local PlanCache<std::pair<Layout, bool>, Lookup> cache;
  return cache.find(
      {&indices, 1}, {table, repeats}, [&](std::size_t) { return list(); },
      [&] { return plan(layout, table, repeats, list()); });
}

} // namespace shardgrad::detail
