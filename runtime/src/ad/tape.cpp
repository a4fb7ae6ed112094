#include "support/huge_pages.h"

#include <shardgrad/ad/headroom.h>
#include <shardgrad/ad/tape.h>
#include <shardgrad/data/storage.h>
#include <shardgrad/exec/collectives.h>
#include <shardgrad/support/bytes.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <mutex>

namespace shardgrad::detail {
namespace {

/// How much ranks save between two checks of their room.
constexpr std::size_t check_interval = std::size_t{1} << 22;

thread_local char this_thread;

/// Idle tapes. Fresh memory costs a page fault for every few thousand values, so a sampler's calls reuse it.
struct TapePool {
  /// Beyond these bytes, it keeps only tapes that calls go on filling, and that the machine can spare.
  static constexpr std::size_t most_tapes = 4096, usual_bytes = std::size_t{1} << 28;
  static constexpr unsigned most_light_uses = 16;

  struct Idle {
    Tape* tape;
    std::size_t bytes;
    const void* user; // the thread that had it last, in whose cache and near whose core its memory is
  };

  std::mutex mutex;
  std::vector<Idle> idle;
  std::size_t bytes = 0;

  Tape* take() {
    constexpr std::ptrdiff_t most_searched = 256;
    const auto last = idle.rbegin() + std::min(std::ssize(idle), most_searched);
    const auto own = std::find_if(idle.rbegin(), last, [](const Idle& each) { return each.user == &this_thread; });
    const auto chosen = (own == last ? idle.end() : own.base()) - 1;
    Tape* const tape = chosen->tape;
    bytes -= chosen->bytes;
    idle.erase(chosen);
    return tape;
  }

  bool has_room(std::size_t more, unsigned light_uses) const {
    if (idle.size() == most_tapes) return false;
    if (bytes + more <= usual_bytes || more <= usual_bytes / most_tapes) return true;
    return light_uses == 0 ? bytes + more <= tightest_memory_limit().free / 2 : light_uses < most_light_uses;
  }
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
  if (pool.idle.empty()) {
    // A long loop around a stage keeps many tapes that never grow.
    if (in_body() && !has_room_for(sizeof(Tape))) throw_out_of_memory();
    note_held(sizeof(Tape));
    return Handle(new Tape);
  }
  Tape* const tape = pool.take();
  tape->user_ = &this_thread;
  return Handle(tape);
}

void Tape::Release::operator()(Tape* tape) const {
  const std::size_t used = tape->saved_ + tape->bytes_taken();
  tape->rewind({});
  tape->seek(0);
  tape->reduced.clear();
  tape->state_heap.reset();
  tape->deferred.reset();
  tape->known.reset();
  tape->has_shadows_on_device = false;
  tape->outlives_arguments = false;
  tape->journal = nullptr;
  tape->own_cotangents = nullptr;
  tape->open_sums.clear();
  tape->shadow_reach = 0;
  tape->depends_on_chunks = false;
  tape->tracked.release_all();
  tape->tangent_heap.release_all();
  tape->agreed_position_ = tape->agreed_count_ = unlimited;
  tape->kept_.checks_room = true;
  tape->limit_ = tape->base_ + tape->capacity_;
  tape->move_to_huge_pages();
  tape->kept_.move_to_huge_pages();
  std::size_t bytes = tape->capacity_ + tape->kept_.capacity() + tape->scratch.capacity();
  for (const auto& state : tape->spare_states) bytes += state.capacity();
  TapePool& pool = tape_pool();
  const std::lock_guard lock(pool.mutex);
  tape->light_uses_ = used < bytes / 16 && bytes == tape->idle_bytes_ ? tape->light_uses_ + 1 : 0;
  tape->idle_bytes_ = bytes;
  if (!pool.has_room(bytes, tape->light_uses_)) return delete tape;
  pool.idle.push_back({tape, bytes, tape->user_});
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

void* Tape::reserve_shards(std::size_t count, std::size_t size) {
  const std::size_t bytes = byte_count(count, size), margin = in_body() ? 0 : margin_for(bytes);
  return as<std::byte>(reserve(bytes + 2 * margin, 1, Fill::zeros, std::align_val_t{cache_line})) + margin;
}

// A small gradient stays in the cache, and longer blocks would only spread less evenly.
std::size_t Tape::shortest_block(std::size_t reals_per_element) const {
  constexpr std::size_t fewest_reals = std::size_t{1} << 16;
  return parameter_reals() < fewest_reals ? 0 : std::bit_ceil(parameter_reals() / reals_per_element);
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
