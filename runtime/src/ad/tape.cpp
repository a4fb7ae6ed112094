#include <shardgrad/ad/tape.h>
#include <shardgrad/support/bytes.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

namespace shardgrad::detail {
namespace {

/// Idle tapes. Fresh memory costs a page fault for every few thousand values, so a sampler's calls reuse it.
struct TapePool {
  static constexpr std::size_t most_tapes = 64, most_bytes = std::size_t{1} << 28;

  std::mutex mutex;
  std::vector<std::pair<Tape*, std::size_t>> idle;
  std::size_t bytes = 0;
};

/// Never destroyed: a pullback in a static variable may outlive it.
TapePool& tape_pool() {
  static TapePool& pool = *new TapePool;
  return pool;
}

} // namespace

Tape::Handle Tape::acquire() {
  TapePool& pool = tape_pool();
  const std::lock_guard lock(pool.mutex);
  if (pool.idle.empty()) return Handle(new Tape);
  const auto [tape, bytes] = pool.idle.back();
  pool.idle.pop_back();
  pool.bytes -= bytes;
  return Handle(tape);
}

void Tape::Release::operator()(Tape* tape) const {
  tape->rewind({});
  tape->seek(0);
  tape->exposures.clear();
  tape->state_heap.reset();
  tape->deferred.clear();
  tape->deferred_totals.clear();
  tape->outlives_arguments = false;
  const std::size_t bytes =
      static_cast<std::size_t>(tape->limit_ - tape->base_) + tape->kept_.capacity() + tape->scratch.capacity();
  TapePool& pool = tape_pool();
  const std::lock_guard lock(pool.mutex);
  if (pool.idle.size() == TapePool::most_tapes || pool.bytes + bytes > TapePool::most_bytes) return delete tape;
  pool.idle.emplace_back(tape, bytes);
  pool.bytes += bytes;
}

Tape::~Tape() {
  rewind({});
  std::free(allocation_);
}

// realloc moves a large block by remapping its pages, so growing does not need twice the memory.
void Tape::grow(std::size_t more) {
  const std::size_t used = position(), size = std::max<std::size_t>(2 * used + more, 1024);
  const std::ptrdiff_t old_padding = base_ - as<std::byte>(allocation_);
  void* const memory = used < most_saved_bytes() ? std::realloc(allocation_, size + cache_line) : nullptr;
  if (!memory) throw_out_of_memory();
  allocation_ = memory;
  base_ = as<std::byte>(memory) + (-reinterpret_cast<std::uintptr_t>(memory) % cache_line);
  if (base_ != as<std::byte>(memory) + old_padding) std::memmove(base_, as<std::byte>(memory) + old_padding, used);
  top_ = base_ + used;
  limit_ = base_ + size;
}

} // namespace shardgrad::detail
