#include <shardgrad/ad/heap.h>
#include <shardgrad/ad/state.h>

#include <algorithm>
#include <cstdlib>
#include <unordered_map>

namespace shardgrad::detail {
namespace {

bool is_from_malloc(std::align_val_t alignment) { return static_cast<std::size_t>(alignment) % 2 == 1; }

// NOLINTBEGIN(*-no-malloc,*-owning-memory)
void* allocate_by_malloc(std::size_t bytes, std::size_t by_hand) {
  auto* const block = static_cast<std::byte*>(std::malloc(bytes + by_hand));
  if (!block) throw std::bad_alloc();
  if (by_hand == 0) return block;
  std::byte* const memory = block + (by_hand - std::bit_cast<std::uintptr_t>(block) % by_hand);
  store(memory - sizeof(void*), static_cast<void*>(block));
  return memory;
}

void release_by_free(void* memory, bool is_aligned_by_hand) {
  std::free(is_aligned_by_hand ? load<void*>(as<std::byte>(memory) - sizeof(void*)) : memory);
}
// NOLINTEND(*-no-malloc,*-owning-memory)

void delete_array(void* memory, std::align_val_t alignment) {
  if (is_from_malloc(alignment)) release_by_free(memory, alignment != from_malloc());
  else if (alignment > ordinary_alignment) ::operator delete(memory, alignment);
  else ::operator delete(memory);
}

} // namespace

void* new_array(std::size_t count, std::size_t size, std::align_val_t alignment) {
  const std::size_t bytes = byte_count(count, size);
  if (is_from_malloc(alignment)) return allocate_by_malloc(bytes, static_cast<std::size_t>(alignment) - 1);
  return alignment > ordinary_alignment ? ::operator new(bytes, alignment) : ::operator new(bytes);
}

void deallocate(Tape& tape, void* memory, std::align_val_t alignment) {
  if (!memory) return;
  // A guard's destructor knows nothing of checkpoints, so it brings their memory here too.
  if (!tape.tracked.forget(memory) && tape.state_heap && abandon_state(tape, memory)) return;
  delete_array(memory, alignment);
}

// Most blocks die young, and a short search spares them a node of the map.
struct HeapBlocks::Lists {
  std::vector<std::pair<void*, std::align_val_t>> recent;
  std::unordered_map<void*, std::align_val_t> older;
};

HeapBlocks::HeapBlocks() : lists_(std::make_unique<Lists>()) {}
HeapBlocks::~HeapBlocks() = default;

void* HeapBlocks::allocate(std::size_t count, std::size_t size, std::align_val_t alignment) {
  auto& [recent, older] = *lists_;
  constexpr std::size_t most_recent = 16;
  if (recent.size() == most_recent) {
    older.insert(recent.begin(), recent.end());
    recent.clear();
  }
  recent.reserve(most_recent);
  return recent.emplace_back(new_array(count, size, alignment), alignment).first;
}

void HeapBlocks::release(void* memory) {
  if (forget(memory)) delete_array(memory, ordinary_alignment);
}

void HeapBlocks::release_all() {
  for (const auto& [memory, alignment] : lists_->recent) delete_array(memory, alignment);
  for (const auto& [memory, alignment] : lists_->older) delete_array(memory, alignment);
  forget();
}

void HeapBlocks::forget() {
  lists_->recent.clear();
  if (!lists_->older.empty()) lists_->older.clear();
}

bool HeapBlocks::forget(void* memory) {
  auto& [recent, older] = *lists_;
  const auto found = std::ranges::find(recent, memory, [](const auto& block) { return block.first; });
  if (found == recent.end()) return !older.empty() && older.erase(memory) > 0;
  *found = recent.back();
  recent.pop_back();
  return true;
}

void Guard::destroy() {
  if (exists_ && !load<bool>(exists_)) return;
  untrack_within(tape_, object_, size_);
  destructor_(tape_, as<std::byte>(object_));
}

} // namespace shardgrad::detail
