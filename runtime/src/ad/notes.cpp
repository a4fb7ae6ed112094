#include "ad/noted.h"
#include "device/known_memory.h"
#include "device/mirrors.h"
#include "exec/session.h"

#include <shardgrad/ad/headroom.h>
#include <shardgrad/ad/notes.h>

#include <cstdlib>

namespace shardgrad::detail {

Noted::Noted(const Tape& tape, const void* memory, std::size_t bytes, bool holds_pointers)
    : known_(bytes > 0 ? tape.known : nullptr), first_(reinterpret_cast<std::uintptr_t>(memory)) {
  if (!known_) return;
  const std::lock_guard lock(Gpu::opened()->mutex);
  known_->made.replace({first_, bytes, holds_pointers});
}

Noted::~Noted() {
  if (!known_) return;
  const std::lock_guard lock(Gpu::opened()->mutex);
  known_->made.remove(first_);
}

void note_memory(Tape& tape, const void* memory, std::size_t count, std::size_t size) {
  if (!tape.known) return;
  const std::lock_guard lock(Gpu::opened()->mutex);
  tape.known->made.replace(extent_of(memory, count * size, true));
}

void forget_memory(Tape& tape, const void* memory) {
  if (!tape.known) return;
  const std::lock_guard lock(Gpu::opened()->mutex);
  tape.known->made.remove(reinterpret_cast<std::uintptr_t>(memory));
}

void note_output(Tape& tape, const void* elements, const void* storage, std::size_t count, std::size_t size) {
  const std::shared_ptr<const void>& owner = as<Storage>(storage)->owner;
  if (!tape.known || owner.get() != elements) return;
  const std::lock_guard lock(Gpu::opened()->mutex);
  add_mirror(extent_of(elements, count * size, false), owner, Mirror::State::blank);
}

void allow_shadows_on_device(Tape& tape) { tape.has_shadows_on_device = tape.known && !in_body(); }

void* sharded_zeros(Tape& tape, std::size_t count, std::size_t size) {
  if (!tape.known || count == 0) return tape.reserve_shards(count, size);
  // The system gives a long array as pages that take no memory until they are touched.
  const auto& memory = tape.make<std::shared_ptr<void>>(std::calloc(1, byte_count(count, size)), std::free);
  if (!memory) throw_out_of_memory();
  tape.count_elsewhere(count * size);
  const std::lock_guard lock(Gpu::opened()->mutex);
  add_mirror(extent_of(memory.get(), count * size, false), memory, Mirror::State::zeros);
  return memory.get();
}

void note_reach(Tape& tape, const Reach& reach, Lasts lasts, bool is_shadow) {
  const std::lock_guard lock(Gpu::opened()->mutex);
  KnownMemory& known = *tape.known;
  const auto note = [&](const Extent& extent) {
    if (lasts != Lasts::with_tape) (lasts == Lasts::for_call ? known.kept : known.borrowed).join(extent);
    else tape.make<Noted>(tape, extent.data(), extent.bytes, extent.holds_pointers);
  };
  for (const Extent& extent : reach.owned) note(extent);
  for (const Extent& extent : reach.others)
    if (lasts != Lasts::with_tape || !known.made.covers(extent)) note(extent);
  // The host may change a shadow at any time, so that gets no mirror here.
  for (const auto& [extent, owner, list_parts] : reach.shards) {
    if (is_shadow || owner.use_count() == 0) note(extent);
    else add_mirror(extent, owner, Mirror::State::on_host, list_parts);
  }
}

DeviceCallBase::DeviceCallBase(Tape& tape, Backend& backend) : tape_(tape) {
  Session& current = session();
  if (current.devices().choose(backend, current.comm())) tape.known = std::make_shared<KnownMemory>();
}

DeviceCallBase::~DeviceCallBase() {
  if (tape_.known) tape_.known->borrowed = {};
}

} // namespace shardgrad::detail
