#include "support/huge_pages.h"

#include <shardgrad/ad/headroom.h>
#include <shardgrad/ad/tape.h>
#include <shardgrad/exec/collectives.h>
#include <shardgrad/support/bytes.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <mutex>

namespace shardgrad::detail {
namespace {

/// How much ranks save between two checks of their room.
constexpr std::size_t check_interval = std::size_t{1} << 22;

thread_local char this_thread;

/// Idle tapes. Fresh memory costs a page fault for every few thousand values, so a sampler's calls reuse it.
struct TapePool {
  static constexpr std::size_t most_tapes = 4096, most_bytes = std::size_t{1} << 28;

  std::mutex mutex;
  /// By the thread that used them last, in whose cache and near whose core their memory is.
  std::map<const void*, std::vector<std::pair<Tape*, std::size_t>>> idle;
  std::size_t tapes = 0, bytes = 0;
};

/// Never destroyed: a pullback in a static variable may outlive it.
TapePool& tape_pool() {
  static TapePool& pool = *new TapePool;
  return pool;
}

} // namespace

Tape::Tape() : user_(&this_thread) { kept_.checks_room = true; }

Tape::Handle Tape::acquire() {
  TapePool& pool = tape_pool();
  const std::lock_guard lock(pool.mutex);
  if (pool.tapes == 0) {
    // A long loop around a stage keeps many tapes that never grow.
    if (in_body() && !has_room_for(sizeof(Tape))) throw_out_of_memory();
    note_held(sizeof(Tape));
    return Handle(new Tape);
  }
  auto shelf = pool.idle.find(&this_thread);
  if (shelf == pool.idle.end()) shelf = pool.idle.begin();
  const auto [tape, bytes] = shelf->second.back();
  shelf->second.pop_back();
  if (shelf->second.empty()) pool.idle.erase(shelf);
  --pool.tapes;
  pool.bytes -= bytes;
  tape->user_ = &this_thread;
  return Handle(tape);
}

void Tape::Release::operator()(Tape* tape) const {
  tape->rewind({});
  tape->seek(0);
  tape->reduced.clear();
  tape->state_heap.reset();
  tape->deferred.reset();
  tape->known.reset();
  tape->outlives_arguments = false;
  tape->journal = nullptr;
  tape->tracked.release_all();
  tape->tangent_heap.release_all();
  tape->agreed_position_ = tape->agreed_count_ = unlimited;
  tape->kept_.checks_room = true;
  tape->limit_ = tape->base_ + tape->capacity_;
  std::size_t bytes = tape->capacity_ + tape->kept_.capacity() + tape->scratch.capacity();
  for (const auto& state : tape->spare_states) bytes += state.capacity();
  TapePool& pool = tape_pool();
  const std::lock_guard lock(pool.mutex);
  if (pool.tapes == TapePool::most_tapes || pool.bytes + bytes > TapePool::most_bytes) return delete tape;
  tape->move_to_huge_pages();
  pool.idle[tape->user_].emplace_back(tape, bytes);
  ++pool.tapes;
  pool.bytes += bytes;
}

Tape::~Tape() {
  rewind({});
  note_freed(sizeof(Tape) + capacity_);
  std::free(allocation_);
}

// A stack that grew by degrees lies on small pages, and a reverse sweep that streams through them waits for their
// translations. So an empty one starts afresh for the next call.
void Tape::move_to_huge_pages() {
  if (capacity_ < 2 * huge_page || std::exchange(on_huge_pages_, capacity_) == capacity_) return;
  const std::size_t size = (capacity_ / huge_page + 1) * huge_page;
  void* const memory = std::aligned_alloc(huge_page, size);
  if (!memory) return;
  prefer_huge_pages(memory, size);
  std::free(std::exchange(allocation_, memory));
  top_ = base_ = as<std::byte>(memory);
  limit_ = base_ + capacity_;
}

void Tape::share_out_of_memory() {
  if (peer_count() == 1) return;
  agreed_position_ = agreed_count_ = check_interval;
  kept_.checks_room = false;
  limit_ = base_ + std::min(capacity_, agreed_position_);
}

// Returns the total at which to check again.
std::size_t Tape::agree_on_room(std::size_t total, std::size_t more) {
  std::array lacks_room{has_room_for(more + check_interval) ? 0.0 : 1.0};
  all_reduce(lacks_room);
  if (lacks_room[0] != 0) throw_out_of_memory();
  return total + check_interval;
}

// realloc moves a large block by remapping its pages, so growing does not need twice the memory.
void Tape::grow(std::size_t more) {
  const std::size_t used = position();
  if (used + more > agreed_position_) agreed_position_ = agree_on_room(used + more, more);
  if (used + more > capacity_) {
    const std::size_t size = used + more + growth_from(used, 1024);
    const std::ptrdiff_t old_padding = base_ - as<std::byte>(allocation_);
    const bool has_room = agreed_position_ != unlimited || has_room_for(size - capacity_);
    void* const memory = has_room ? std::realloc(allocation_, size + cache_line) : nullptr;
    if (!memory) throw_out_of_memory();
    note_held(size - capacity_);
    capacity_ = size;
    allocation_ = memory;
    base_ = as<std::byte>(memory) + (-reinterpret_cast<std::uintptr_t>(memory) % cache_line);
    if (base_ != as<std::byte>(memory) + old_padding) std::memmove(base_, as<std::byte>(memory) + old_padding, used);
    top_ = base_ + used;
  }
  limit_ = base_ + std::min(capacity_, agreed_position_);
}

} // namespace shardgrad::detail
