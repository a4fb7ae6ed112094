#include <shardgrad/ad/heap.h>
#include <shardgrad/ad/state.h>

#include <algorithm>

namespace shardgrad::detail {
namespace {

void delete_array(void* memory, std::align_val_t alignment) {
  if (alignment > ordinary_alignment) ::operator delete(memory, alignment);
  else ::operator delete(memory);
}

} // namespace

void* new_array(std::size_t count, std::size_t size, std::align_val_t alignment) {
  const std::size_t bytes = byte_count(count, size);
  return alignment > ordinary_alignment ? ::operator new(bytes, alignment) : ::operator new(bytes);
}

void deallocate(Tape& tape, void* memory, std::align_val_t alignment) {
  if (!memory) return;
  // A guard's destructor knows nothing of checkpoints, so it brings their memory here too.
  if (!tape.tracked.forget(memory) && tape.state_heap && abandon_state(tape, memory)) return;
  delete_array(memory, alignment);
}

void* HeapBlocks::allocate(std::size_t count, std::size_t size, std::align_val_t alignment) {
  constexpr std::size_t most_recent = 16;
  if (recent_.size() == most_recent) {
    older_.insert(recent_.begin(), recent_.end());
    recent_.clear();
  }
  recent_.reserve(most_recent);
  return recent_.emplace_back(new_array(count, size, alignment), alignment).first;
}

void HeapBlocks::release(void* memory) {
  if (forget(memory)) delete_array(memory, ordinary_alignment);
}

void HeapBlocks::release_all() {
  for (const auto& [memory, alignment] : recent_) delete_array(memory, alignment);
  for (const auto& [memory, alignment] : older_) delete_array(memory, alignment);
  forget();
}

bool HeapBlocks::forget(void* memory) {
  const auto found = std::ranges::find(recent_, memory, [](const auto& block) { return block.first; });
  if (found == recent_.end()) return !older_.empty() && older_.erase(memory) > 0;
  *found = recent_.back();
  recent_.pop_back();
  return true;
}

void Guard::destroy() {
  if (exists_ && !load<bool>(exists_)) return;
  untrack_within(tape_, object_, size_);
  destructor_(tape_, as<std::byte>(object_));
}

} // namespace shardgrad::detail
