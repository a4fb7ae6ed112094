#include "exec/session.h"
#include "exec/threads.h"

#include <shardgrad/exec/fingerprint.h>

#include <algorithm>
#include <map>

namespace shardgrad::detail {

void add_layout(Hash& hash, const Layout& layout) {
  const Partition& partition = partition_of(layout);
  hash.add(partition.size);
  if (partition.size == 0) return;
  if (partition.starts) hash.add_bytes(partition.starts->data(), partition.starts->size() * sizeof(std::size_t));
  else hash.add(partition.unit);
}

void add_array(Hash& hash, const void* bytes, std::size_t size) {
  constexpr std::size_t piece = std::size_t{1} << 18;
  if (size <= piece) return hash.add_bytes(bytes, size);
  std::vector<Hash> pieces((size + piece - 1) / piece);
  run_each(pieces.size(), session().threads(), [&](std::size_t k) {
    pieces[k].add_bytes(static_cast<const std::byte*>(bytes) + k * piece, std::min(piece, size - k * piece));
  });
  for (const Hash& each : pieces) hash.add(each.value());
}

struct Referents::Known {
  std::map<std::pair<const void*, const void*>, std::uint64_t> fingerprints;
  int depth = 0;
};

Referents::Referents() = default;
Referents::~Referents() = default;

std::uint64_t Referents::fingerprint(const void* object, const void* kind, FunctionRef<std::uint64_t()> compute) {
  constexpr int longest_chain = 1000;
  if (!known_) known_ = std::make_unique<Known>();
  if (known_->depth == longest_chain) return 0;
  const auto [entry, is_new] = known_->fingerprints.try_emplace({object, kind}, 0);
  if (is_new) {
    ++known_->depth;
    entry->second = compute();
    --known_->depth;
  }
  return entry->second;
}

} // namespace shardgrad::detail
