#include "support/block_cache.h"

#include "support/huge_pages.h"

#include <shardgrad/support/bytes.h>
#include <shardgrad/support/memory_limit.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <vector>

namespace shardgrad::detail {
namespace {

constexpr std::size_t shortest_cached = std::size_t{1} << 17, usual_limit = std::size_t{1} << 28, most_blocks = 4096;

// A stencil streams through several arrays at once, and on small pages it waits for their translations.
std::align_val_t alignment_for(std::size_t bytes) {
  return std::align_val_t{bytes < huge_page ? cache_line : huge_page};
}

void* new_block(std::size_t bytes) {
  void* const memory = ::operator new(bytes, alignment_for(bytes));
  prefer_huge_pages(memory, bytes);
  return memory;
}

void free_block(void* memory, std::size_t bytes) { ::operator delete(memory, alignment_for(bytes)); }

class BlockCache {
public:
  BlockCache() { idle_.reserve(most_blocks); }

  /// If it has none of this size it frees others, so that it adds at most a quarter to the containers' peak. With no
  /// such slack, blocks of two sizes would drive each other out in every call.
  void* take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const std::size_t in_use = in_use_ + bytes, peak = std::max(peak_, in_use);
    void* memory = nullptr;
    if (const auto newest = std::ranges::find(idle_.rbegin(), idle_.rend(), bytes, &Block::bytes);
        newest != idle_.rend()) {
      memory = newest->memory;
      idle_.erase(newest.base() - 1);
      held_ -= bytes;
    } else {
      adapt_limit(bytes);
      shrink_to(peak + peak / 4 - in_use);
      memory = new_block(bytes);
    }
    in_use_ = in_use, peak_ = peak;
    return memory;
  }

  void put(void* memory, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    in_use_ -= bytes;
    if (held_ + bytes > limit_) overflowed_ = bytes;
    if (bytes > limit_ || idle_.size() == most_blocks) return free_block(memory, bytes);
    shrink_to(limit_ - bytes);
    idle_.push_back({memory, bytes});
    held_ += bytes;
  }

private:
  struct Block {
    void* memory;
    std::size_t bytes;
  };

  /// It grows while the program goes on asking for what did not fit, as far as the machine can spare the memory.
  void adapt_limit(std::size_t missed) {
    const std::size_t wanted = missed == overflowed_ ? std::min(limit_ + missed, tightest_memory_limit().free / 8)
                                                     : limit_ - std::min(limit_, missed);
    limit_ = std::max(wanted, usual_limit);
  }

  void shrink_to(std::size_t bytes) {
    auto oldest = idle_.begin();
    for (; held_ > bytes; held_ -= oldest++->bytes) free_block(oldest->memory, oldest->bytes);
    idle_.erase(idle_.begin(), oldest);
  }

  std::mutex mutex_;
  std::vector<Block> idle_;
  std::size_t held_ = 0, limit_ = usual_limit;
  std::size_t in_use_ = 0, peak_ = 0;
  std::size_t overflowed_ = 0; // the size of the last block for which there was no room
};

/// Never destroyed: a container in a static variable may outlive it.
BlockCache& block_cache() {
  static BlockCache& cache = *new BlockCache;
  return cache;
}

} // namespace

void* acquire_block(std::size_t bytes) {
  return bytes < shortest_cached ? new_block(bytes) : block_cache().take(bytes);
}

void release_block(void* memory, std::size_t bytes) noexcept {
  if (bytes < shortest_cached) free_block(memory, bytes);
  else block_cache().put(memory, bytes);
}

} // namespace shardgrad::detail
