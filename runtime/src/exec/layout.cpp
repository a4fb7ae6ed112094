#include "exec/session.h"

#include <shardgrad/exec/collectives.h>
#include <shardgrad/exec/layout.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace shardgrad {
namespace detail {
namespace {

std::size_t divide_up(std::size_t a, std::size_t b) { return a / b + (a % b != 0); }

/// A power of two near sqrt(size) / 2. Larger blocks cost less to merge, and more of them spread more evenly. From
/// 512 elements up a block holds whole tiles of 32, and from 256 half of one, which still pays.
std::size_t block_size(std::size_t size) {
  const std::size_t root = std::size_t{1} << ((std::bit_width(size | 1) - 1) / 2);
  return std::max<std::size_t>(root / 2, size >= 512 ? 32 : size >= 256 ? 16 : 1);
}

/// Over the ranks that take part here, with the parts still to be chosen.
Partition partition_for(std::size_t size) {
  Partition partition;
  partition.size = size;
  if (in_body()) return partition;
  partition.block = block_size(size);
  partition.parts = peer_count();
  partition.my_part = peer_index();
  partition.rank_local = false;
  return partition;
}

} // namespace

std::size_t Partition::start(int part) const {
  const auto index = static_cast<std::size_t>(part);
  if (starts) return (*starts)[index];
  if (part == 0 || part == parts) return part == 0 ? 0 : size;
  const std::size_t units = divide_up(size, unit), count = static_cast<std::size_t>(parts);
  return std::min(size, unit * (index * (units / count) + std::min(index, units % count)));
}

int Partition::owner(std::size_t index) const {
  if (starts) return static_cast<int>(std::upper_bound(starts->begin(), starts->end(), index) - starts->begin()) - 1;
  const std::size_t units = divide_up(size, unit), count = static_cast<std::size_t>(parts);
  const std::size_t share = units / count, longer = units % count, place = index / unit;
  return static_cast<int>(place < longer * (share + 1) ? place / (share + 1) : (place - longer) / share);
}

Layout even_layout(std::size_t size) {
  Partition partition = partition_for(size);
  if (!partition.rank_local && reproducible()) partition.unit = partition.block;
  partition.aligned = partition.unit == partition.block || partition.parts == 1;
  return Layout(std::move(partition));
}

Layout layout_from_starts(std::vector<std::size_t> starts) {
  Partition partition = partition_for(starts.back());
  partition.aligned = std::all_of(starts.begin(), starts.end(), [&](std::size_t start) {
    return start % partition.block == 0 || start == partition.size;
  });
  partition.starts = std::make_shared<const std::vector<std::size_t>>(std::move(starts));
  return Layout(std::move(partition));
}

Layout layout_from_local_size(std::size_t local_size) {
  if (peer_count() == 1) return even_layout(local_size);
  std::vector<std::size_t> starts{0};
  for (const std::size_t size : all_gather(std::vector{local_size})) starts.push_back(starts.back() + size);
  return layout_from_starts(std::move(starts));
}

Layout layout_on_rank(std::size_t size, int rank) {
  std::vector<std::size_t> starts(peer_count() + 1, size);
  std::fill_n(starts.begin(), rank + 1, 0);
  return layout_from_starts(std::move(starts));
}

Layout layout_on_this_rank(std::size_t size) {
  Partition partition;
  partition.size = size;
  return Layout(partition);
}

Layout root_layout() { return even_layout(1); }

void require_usable(const Layout& layout) {
  const Partition& partition = partition_of(layout);
  if (partition.rank_local) return;
  if (in_body())
    throw std::logic_error("shardgrad: a body used a sharded value or layout made outside it; zip it with the "
                           "operation's input, or gather it first");
  if (partition.parts != peer_count() || partition.my_part != peer_index())
    throw std::logic_error("shardgrad: a sharded value or layout was used outside the Context it was made in");
}

Layout aligned_layout(const Layout& layout, std::size_t shortest_block) {
  const Partition& partition = partition_of(layout);
  const std::size_t block = std::max(partition.block, shortest_block);
  if (partition.rank_local || (partition.aligned && block == partition.block) || !reproducible()) return layout;
  require_usable(layout);
  std::vector<std::size_t> starts(partition.parts + 1, partition.size);
  for (int part = 0; part < partition.parts; ++part) {
    const std::size_t start = partition.start(part);
    if (start < partition.size) starts[part] = std::min(partition.size, (start + block / 2) / block * block);
  }
  Partition aligned = partition_of(layout_from_starts(std::move(starts)));
  aligned.block = block;
  aligned.aligned = true;
  return Layout(std::move(aligned));
}

} // namespace detail

Layout::Layout(detail::Partition partition)
    : partition_(std::move(partition)), offset_(partition_.start(partition_.my_part)),
      local_size_(partition_.start(partition_.my_part + 1) - offset_) {}

bool Layout::operator==(const Layout& other) const {
  const detail::Partition &a = partition_, &b = other.partition_;
  if (a.size != b.size) return false;
  if (a.size == 0) return true;
  if (a.parts != b.parts || a.my_part != b.my_part) return false;
  if (a.starts == b.starts && a.unit == b.unit) return true;
  for (int part = 1; part < a.parts; ++part)
    if (a.start(part) != b.start(part)) return false;
  return true;
}

} // namespace shardgrad
