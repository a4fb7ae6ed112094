// Parts are contiguous under both layouts, so a rank exchanges one run with each rank whose part overlaps its own.
#include "exec/session.h"
#include "transport/collectives.h"

#include <shardgrad/data/reshard.h>
#include <shardgrad/exec/collective_call.h>

#include <algorithm>
#include <stdexcept>
#include <string>

namespace shardgrad::detail {
namespace {

/// Elements of this rank's part under one layout that `peer` holds under the other.
struct Run {
  int peer;
  std::size_t first;
  std::size_t count;
};

std::vector<Run> overlaps(const Layout& mine, const Layout& other) {
  const Partition& peers = partition_of(other);
  std::vector<Run> runs;
  for (std::size_t first = 0; first < mine.local_size(); first += runs.back().count) {
    const int peer = peers.owner(mine.offset() + first);
    runs.push_back({peer, first, std::min(peers.start(peer + 1) - mine.offset(), mine.local_size()) - first});
  }
  return runs;
}

/// The communicator to move through, or null if everything stays on this rank.
Communicator* begin_move(const Layout& from, const Layout& to, std::size_t element_size) {
  require_usable(from);
  require_usable(to);
  require_same_size(from.size(), to.size());
  if (from.size() == 0) return nullptr;
  if (partition_of(from).parts != partition_of(to).parts)
    throw std::logic_error("shardgrad: elements cannot move between a layout made inside a body and one made outside");
  if (partition_of(from).parts == 1) return nullptr;
  Communicator& comm = session().comm();
  meet(comm, Collective::move, fingerprint_of(std::tie(from, to, element_size)));
  return &comm;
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

void move_bytes(const Layout& from, const Layout& to, const void* source, void* target, std::size_t element_size) {
  Communicator* const comm = begin_move(from, to, element_size);
  const int me = partition_of(from).my_part;
  const std::span<const std::byte> old_part(static_cast<const std::byte*>(source), from.local_size() * element_size);
  const std::span<std::byte> new_part(static_cast<std::byte*>(target), to.local_size() * element_size);
  std::span<const std::byte> staying;
  for (const Run& run : overlaps(from, to)) {
    const auto bytes = old_part.subspan(run.first * element_size, run.count * element_size);
    if (run.peer == me) staying = bytes;
    else comm->begin_send(run.peer, bytes);
  }
  for (const Run& run : overlaps(to, from)) {
    const auto bytes = new_part.subspan(run.first * element_size, run.count * element_size);
    if (run.peer == me) std::copy(staying.begin(), staying.end(), bytes.begin());
    else comm->receive_exactly(run.peer, bytes);
  }
  if (comm != nullptr) comm->finish_sends();
}

void move_encoded(const Layout& from, const Layout& to, EncodeElements write, DecodeElements read) {
  Communicator* const comm = begin_move(from, to, 0);
  const int me = partition_of(from).my_part;
  std::vector<Bytes> leaving;
  Bytes staying, arriving;
  for (const Run& run : overlaps(from, to)) {
    Bytes& bytes = run.peer == me ? staying : leaving.emplace_back();
    write(run.first, run.count, bytes);
    if (run.peer != me) comm->begin_send(run.peer, bytes.view());
  }
  for (const Run& run : overlaps(to, from)) {
    if (run.peer != me) comm->receive(run.peer, arriving);
    Reader in(run.peer == me ? staying.view() : arriving.view());
    read(run.first, run.count, in);
  }
  if (comm != nullptr) comm->finish_sends();
}

} // namespace shardgrad::detail
