#include "transport/placement.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace shardgrad::detail {
namespace {

std::vector<std::uint64_t> separate_hosts(std::size_t ranks) {
  std::vector<std::uint64_t> hosts(ranks);
  std::iota(hosts.begin(), hosts.end(), 0);
  return hosts;
}

} // namespace

Placement::Placement(int rank, int size) : Placement(rank, separate_hosts(size)) {}

Placement::Placement(int rank, std::span<const std::uint64_t> hosts) {
  const int size = static_cast<int>(hosts.size());
  if (size > 1 && std::ranges::count(hosts, hosts[0]) == size) {
    *this = Placement(rank, size);
    return;
  }
  std::unordered_map<std::uint64_t, int> ranks_on;
  std::vector<int> place_on_host(size), leader(size);
  for (int each = 0; each < size; ++each) {
    place_on_host[each] = ranks_on[hosts[each]]++;
    leader[each] = each > 0 && hosts[each] == hosts[each - 1] ? leader[each - 1] : each;
  }
  lanes = size;
  for (const auto& [name, count] : ranks_on) lanes = std::min(lanes, count);

  for (int each = 0; each < size; ++each) {
    const auto add_to = [&](Group& group) {
      if (each == rank) group.place = group.size();
      group.ranks.push_back(each);
    };
    if (leader[each] == leader[rank]) add_to(run);
    if (leader[each] == each) add_to(leaders);
    if (hosts[each] == hosts[rank]) add_to(host);
    if (place_on_host[each] == place_on_host[rank] && place_on_host[each] < lanes) add_to(lane);
  }
  is_scattered = leaders.ranks.size() > ranks_on.size();
}

} // namespace shardgrad::detail
