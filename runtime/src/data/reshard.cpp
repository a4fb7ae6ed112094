// Parts are contiguous under both layouts, so a rank exchanges one run with each rank whose part overlaps its own. A
// shift may cut one of those in two, where it goes around the end.
#include "exec/route.h"

#include <shardgrad/data/reshard.h>

#include <algorithm>
#include <stdexcept>
#include <string>

namespace shardgrad::detail {
namespace {

std::size_t around(std::size_t index, std::ptrdiff_t shift, std::size_t size) {
  return (index + size + static_cast<std::size_t>(shift)) % size;
}

/// The elements of this rank's part under one layout, by who holds their shifted places under the other.
std::vector<Transfer> overlaps(const Layout& mine, const Layout& other, std::ptrdiff_t shift) {
  const Partition& peers = partition_of(other);
  std::vector<Transfer> runs;
  for (std::size_t first = 0; first < mine.local_size(); first += runs.back().count) {
    const std::size_t place = around(mine.offset() + first, shift, mine.size());
    const int peer = peers.owner(place);
    runs.push_back({peer, first, std::min(peers.start(peer + 1) - place, mine.local_size() - first)});
  }
  return runs;
}

} // namespace

void require_same_size(std::size_t a, std::size_t b) {
  if (a != b)
    throw_for_argument(std::invalid_argument("shardgrad: unequal sizes: " + std::to_string(a) + " and " +
                                             std::to_string(b) + " elements"));
}

void throw_not_sendable() {
  throw std::logic_error("shardgrad: only numbers, standard containers and aggregates of them can cross ranks, "
                         "and no pointers or views");
}

void require_same_ranks(const Layout& a, const Layout& b) {
  require_usable(a);
  require_usable(b);
  if (a.size() > 0 && b.size() > 0 && partition_of(a).parts != partition_of(b).parts)
    throw std::logic_error("shardgrad: elements cannot move between a layout made inside a body and one made outside");
}

Route route_between(const Layout& from, const Layout& to, std::ptrdiff_t shift) {
  require_same_size(from.size(), to.size());
  require_same_ranks(from, to);
  Route route{overlaps(from, to, shift), overlaps(to, from, -shift), partition_of(from).my_part};
  std::ranges::sort(route.leaving, {},
                    [&](const Transfer& run) { return around(from.offset() + run.first, shift, from.size()); });
  route.is_collective = from.size() > 0 && partition_of(from).parts > 1;
  route.meets = shift == 0;
  if (route.is_collective) route.shape = fingerprint_of(std::tie(from, to, shift));
  return route;
}

void move_bytes(const Route& route, const void* source, void* target, std::size_t element_size) {
  if (Communicator* const comm = begin_move(route, source, target, element_size)) comm->settle();
}

void move_encoded(const Route& route, EncodeElements write, DecodeElements read) {
  exchange(route, write, read, [&](const Transfer& from, const Transfer& to) {
    Bytes staying;
    write(from.first, from.count, staying);
    Reader in(staying.view());
    read(to.first, to.count, in);
  });
}

} // namespace shardgrad::detail
