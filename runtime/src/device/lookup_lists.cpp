#include "device/lookup_lists.h"

#include <algorithm>
#include <numeric>

namespace shardgrad::detail {
namespace {

const std::size_t* uploaded_once(Buffer& copy, const std::vector<std::size_t>& list) {
  if (!copy) copy = Buffer(list);
  return copy.data<std::size_t>();
}

/// A list that only counts upward needs no memory.
Buffer unless_counting(const std::vector<std::size_t>& list) {
  for (std::size_t k = 0; k < list.size(); ++k)
    if (list[k] != k) return Buffer(list);
  return {};
}

/// Positions ascend within a segment, which is the order in which the host adds.
Segments segments_of(std::vector<std::size_t> named) {
  const std::vector<std::size_t> targets = number_distinct(named);
  std::vector<std::size_t> starts(targets.size() + 1), sources(named.size());
  for (const std::size_t segment : named) ++starts[segment + 1];
  const std::size_t longest = std::ranges::max(starts);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::size_t> next = starts;
  for (std::size_t k = 0; k < named.size(); ++k) sources[next[named[k]]++] = k;
  return {unless_counting(sources), unless_counting(starts), unless_counting(targets), targets.size(), longest};
}

} // namespace

LookupLists& LookupLists::of(const Lookup& lookup) {
  if (!lookup.on_device) lookup.on_device = std::make_shared<LookupLists>();
  return *lookup.on_device;
}

const std::size_t* LookupLists::places(const Lookup& lookup) { return uploaded_once(places_, lookup.places); }
const std::size_t* LookupLists::offered(const Lookup& lookup) { return uploaded_once(offered_, lookup.offered); }

const Segments& LookupLists::by_place(const Lookup& lookup) {
  return by_place_ ? *by_place_ : by_place_.emplace(segments_of(lookup.places));
}

const Segments& LookupLists::by_offered(const Lookup& lookup) {
  return by_offered_ ? *by_offered_ : by_offered_.emplace(segments_of(lookup.offered));
}

} // namespace shardgrad::detail
