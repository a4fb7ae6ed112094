#include "ad/snapshot.h"

#include <algorithm>

namespace shardgrad::detail {
namespace {

bool belongs(const StateBlock& block, std::span<const unsigned> sites) {
  return std::ranges::find(sites, block.site) != sites.end();
}

} // namespace

void Snapshot::clear() {
  live_.clear();
  copied_.clear();
  contents_.clear();
  links_.clear();
  objects_.clear();
}

void Snapshot::spare(Tape& tape) {
  clear();
  if (contents_.capacity() > 0) tape.spare_states.push_back(std::exchange(contents_, {}));
}

void Snapshot::take(Tape& tape, const StateBlocks& blocks, std::span<const unsigned> sites) {
  clear();
  StateHeap& heap = StateHeap::of(tape);
  live_ = heap.live;
  next_number_ = heap.next_number;
  reduced_ = tape.reduced;
  if (tape.journal) position_ = tape.journal->position();

  std::size_t bytes = 0;
  for (const auto& [memory, block] : blocks)
    if (belongs(*block, sites)) bytes += copied_.emplace_back(block)->bytes;
  heap.bytes_handed_out += bytes;
  if (contents_.capacity() == 0 && !tape.spare_states.empty()) {
    contents_ = std::move(tape.spare_states.back());
    tape.spare_states.pop_back();
  }
  contents_.reserve(bytes);
  for (const auto& block : copied_) {
    const std::byte* const memory = as<std::byte>(block->memory.get());
    contents_.insert(contents_.end(), memory, memory + block->bytes);
    for (void* link : block->links) links_.emplace_back(link, load<void*>(link));
    for (const auto& [place, tracked] : block->tracked)
      std::visit([&](auto* object) { objects_.push_back({block.get(), object, *object}); }, tracked);
  }
}

void Snapshot::restore(Tape& tape, std::span<const unsigned> sites) const {
  StateHeap& heap = StateHeap::of(tape);
  for (const auto& [memory, block] : heap.live)
    if (belongs(*block, sites)) block->destroy_tracked();
  heap.live = live_;
  heap.next_number = next_number_;
  tape.reduced = reduced_;
  if (tape.journal) tape.journal->seek(position_);

  const std::byte* from = contents_.data();
  for (const auto& block : copied_) {
    block->destroy_tracked();
    std::copy_n(from, block->bytes, as<std::byte>(block->memory.get()));
    from += block->bytes;
  }
  for (const auto& [link, target] : links_) store(link, target);
  for (const Object& object : objects_)
    std::visit([&]<class T>(const T& copy) { object.block->tracked[object.place] = ::new (object.place) T(copy); },
               object.copy);
}

} // namespace shardgrad::detail
