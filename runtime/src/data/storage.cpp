#include "support/block_cache.h"

#include <shardgrad/data/storage.h>

#include <algorithm>
#include <cstring>
#include <limits>

namespace shardgrad::detail {
namespace {

std::size_t in_lines(std::size_t bytes) { return (bytes + cache_line - 1) / cache_line * cache_line; }
std::size_t with_margins(std::size_t bytes) { return in_lines(bytes) + 2 * margin_for(bytes); }

struct ReleaseShards {
  std::size_t bytes = 0;
  void (*destroy)(void* first, std::size_t bytes) = nullptr;
  bool owns = false;

  void operator()(void* first) const {
    if (!owns) return;
    if (destroy) destroy(first, bytes);
    release_block(static_cast<std::byte*>(first) - margin_for(bytes), with_margins(bytes));
  }
};

ReleaseShards* release_of(const Storage& storage) { return std::get_deleter<ReleaseShards>(storage.owner); }

} // namespace

// A long margin that is never touched takes no memory.
std::size_t margin_for(std::size_t bytes) {
  constexpr std::size_t long_row = std::size_t{1} << 14;
  return in_lines(std::max({bytes / 32, std::min(bytes / 8, long_row), cache_line}));
}

std::shared_ptr<void> allocate_shards(std::size_t count, std::size_t element_size) {
  if (count > std::numeric_limits<std::ptrdiff_t>::max() / 2 / element_size) throw std::bad_array_new_length();
  const std::size_t bytes = count * element_size;
  void* const first = static_cast<std::byte*>(acquire_block(with_margins(bytes))) + margin_for(bytes);
  return {first, ReleaseShards{bytes, nullptr, true}};
}

void destroy_shards_with(const Storage& storage, void (*destroy)(void*, std::size_t)) {
  release_of(storage)->destroy = destroy;
}

std::size_t margin_of(const Storage& storage) {
  const ReleaseShards* const release = release_of(storage);
  return release ? margin_for(release->bytes) : 0;
}

void clear_margins(const Storage& storage) {
  const std::size_t bytes = release_of(storage)->bytes, margin = margin_for(bytes);
  std::memset(writable<std::byte>(storage) - margin, 0, margin);
  std::memset(writable<std::byte>(storage) + bytes, 0, margin);
}

bool renew_if_unshared(Storage& storage) {
  ReleaseShards* const release = release_of(storage);
  if (!release || storage.owner.use_count() != 1) return false;
  std::shared_ptr<const void> renewed(writable<void>(storage), ReleaseShards());
  std::swap(*std::get_deleter<ReleaseShards>(renewed), *release);
  storage.owner = std::move(renewed);
  return true;
}

} // namespace shardgrad::detail
