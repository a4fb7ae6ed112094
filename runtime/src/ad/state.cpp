#include "ad/state_heap.h"

#include <shardgrad/ad/journal.h>

#include <limits>

namespace shardgrad::detail {
namespace {

constexpr unsigned no_site = std::numeric_limits<unsigned>::max();

/// One byte more, so that a pointer past its end is in no other block.
StateBlock::Memory allocate_block(const Tape& tape, std::size_t bytes, Fill fill, std::align_val_t alignment = {}) {
  alignment = std::max(alignment, std::align_val_t{cache_line});
  StateBlock::Memory memory(::operator new(bytes + 1, alignment), {alignment, nullptr});
  if (tape.known) memory.get_deleter().noted = std::make_unique<Noted>(tape, memory.get(), bytes);
  if (fill == Fill::zeros) std::memset(memory.get(), 0, bytes);
  return memory;
}

std::shared_ptr<void> zeros_beside(const Tape& tape, std::size_t bytes) {
  if (tape.has_shadows_on_device) return zeros_on_device(bytes);
  return allocate_block(tape, bytes, Fill::zeros);
}

/// The tape keeps it too, until the adjoint of this step has run.
std::shared_ptr<void> numbered(Tape& tape, unsigned site, std::size_t bytes,
                               FunctionRef<std::shared_ptr<void>()> make) {
  StateHeap& heap = StateHeap::of(tape);
  if (heap.by_number.size() >= heap.sweep_numbers_at) {
    std::erase_if(heap.by_number, [](const auto& entry) { return entry.second.thing.expired(); });
    heap.sweep_numbers_at = 2 * heap.by_number.size() + 64;
  }
  StateHeap::Numbered& known = heap.by_number[heap.next_number++];
  std::shared_ptr<void> thing = known.thing.lock();
  if (!thing) known = {thing = make(), {site, bytes}};
  if (known.site_and_bytes != std::pair(site, bytes)) throw_step_differs();
  heap.bytes_handed_out += bytes;
  return tape.make<std::shared_ptr<void>>(std::move(thing));
}

StateBlock* block_holding(Tape& tape, void* place) {
  if (!tape.state_heap) return nullptr;
  const auto after = tape.state_heap->live.upper_bound(place);
  if (after == tape.state_heap->live.begin()) return nullptr;
  StateBlock& block = *std::prev(after)->second;
  return std::less<void*>()(place, as<std::byte>(block.memory.get()) + block.bytes) ? &block : nullptr;
}

template <class T> bool track_in_block(Tape& tape, T* object) {
  StateBlock* const block = block_holding(tape, object);
  if (block) block->tracked[object] = object;
  return block != nullptr;
}

} // namespace

void StateBlock::destroy_tracked() {
  for (const auto& [place, object] : tracked) std::visit([](auto* each) { std::destroy_at(each); }, object);
  tracked.clear();
}

StateHeap& StateHeap::of(Tape& tape) {
  if (!tape.state_heap) tape.state_heap = std::make_shared<StateHeap>();
  return *tape.state_heap;
}

void StateHeap::sweep_companions() {
  std::erase_if(companions, [](const Companion& each) { return each.owner.expired(); });
  late_shadows.forget_dead();
  sweep_companions_at = companions.size() + companions.size() / 4 + 1;
}

void StateHeap::end_plain_steps() {
  is_in_plain_step = false;
  if (late_shadows.empty()) return;
  sweep_companions();
  for (const auto& [memory, block] : live)
    for (void* link : block->links) store(link, late_shadows.resolve(load<void*>(link)));
}

// Only an exception leaves objects behind.
StateHeap::~StateHeap() {
  for (const auto& [memory, block] : live) block->destroy_tracked();
}

void* allocate_state(Tape& tape, unsigned site, std::size_t count, std::size_t size, bool zeroed,
                     std::size_t alignment) {
  const std::size_t bytes = byte_count(count, size);
  const auto aligned = std::max(ordinary_alignment, std::align_val_t{alignment});
  auto block = std::static_pointer_cast<StateBlock>(numbered(tape, site, bytes, [&]() -> std::shared_ptr<void> {
    return std::make_shared<StateBlock>(
        StateBlock{site, bytes, allocate_block(tape, bytes, Fill::nothing, aligned), {}});
  }));
  block->destroy_tracked();
  void* const memory = block->memory.get();
  if (zeroed) std::memset(memory, 0, bytes);
  tape.state_heap->live[memory] = std::move(block);
  return memory;
}

void* shadow_of_state(Tape& tape, void* memory) {
  StateBlock& block = *tape.state_heap->live.at(memory);
  if (!block.shadow) block.shadow = allocate_block(tape, block.bytes, Fill::zeros);
  tape.state_heap->bytes_handed_out += block.bytes;
  return block.shadow.get();
}

bool release_state(Tape& tape, void* memory) {
  auto entry = StateHeap::of(tape).live.extract(memory);
  if (!entry) return false;
  tape.make<std::shared_ptr<void>>(std::move(entry.mapped()));
  return true;
}

bool abandon_state(Tape& tape, void* memory) {
  const auto entry = tape.state_heap->live.find(memory);
  if (entry != tape.state_heap->live.end()) entry->second->tracked.clear();
  return entry != tape.state_heap->live.end();
}

void link_shadow(Tape& tape, void* place, void* shadow, void* target) {
  if (!shadow) return;
  if (StateBlock* const block = block_holding(tape, place)) block->links.insert(shadow);
  store(shadow, target);
}

void track(Tape& tape, Storage* object) {
  if (track_in_block(tape, object)) require_owned(tape, *object);
}
void track(Tape& tape, Layout* object) { track_in_block(tape, object); }
void track(Tape& tape, TaskPlan* object) { track_in_block(tape, object); }

void untrack_within(Tape& tape, void* object, std::size_t size) {
  if (StateBlock* const block = block_holding(tape, object))
    block->tracked.erase(block->tracked.lower_bound(object), block->tracked.lower_bound(as<std::byte>(object) + size));
}

void attach(Tape& tape, const Storage& storage, const std::shared_ptr<void>& companion) {
  if (!storage.owner && storage.layout.local_size() == 0) return;
  StateHeap& heap = StateHeap::of(tape);
  if (heap.companions.size() >= heap.sweep_companions_at) heap.sweep_companions();
  heap.companions.push_back({storage.owner ? storage.owner : heap.forever, companion, heap.next_number});
}

std::shared_ptr<void> same_as_before(Tape& tape, FunctionRef<std::shared_ptr<void>()> make) {
  return numbered(tape, no_site, 0, make);
}

void* tangents_beside(Tape& tape, void* storage, std::size_t count, std::size_t size) {
  const auto& memory = tape.make<std::shared_ptr<void>>(zeros_beside(tape, byte_count(count, size)));
  attach(tape, *as<Storage>(storage), memory);
  return memory.get();
}

void* cotangents_beside(Tape& tape, void* storage, std::size_t count, std::size_t size, bool may_be_late) {
  const std::size_t bytes = byte_count(count, size);
  const std::shared_ptr<void> shadow = numbered(tape, no_site, bytes, [&]() -> std::shared_ptr<void> {
    if (tape.known) return zeros_beside(tape, bytes);
    return tape.state_heap->late_shadows.make(bytes);
  });
  attach(tape, *as<Storage>(storage), shadow);
  if (tape.known) return shadow.get();
  LateShadow& late = *as<LateShadow>(shadow.get());
  tape.state_heap->companions.back().late = &late;
  return may_be_late && tape.state_heap->is_in_plain_step ? late.place() : late.memory();
}

} // namespace shardgrad::detail
