#include "Analysis/OwnMemory.h"

#include "Analysis/Aliasing.h"
#include "Analysis/PointsTo.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

OwnMemory::Slots outsideMemory() {
  OwnMemory::Slots outside;
  outside.insert({nullptr, 0});
  return outside;
}

} // namespace

OwnMemory::OwnMemory(llvm::ArrayRef<const Stage*> stages) : stages(stages) {
  for (const Stage* stage : stages)
    walk(stage->body(), [&](const Op* op) {
      if (op->is<Pop>()) pops[op->as<Pop>()->pair].push_back(op);
    });
  do {
    changed = false;
    for (const Stage* stage : stages) walkUnlessThrown(stage->body(), [&](const Op* op) { visit(op); });
    spread();
  } while (changed);
}

OwnMemory::Slots OwnMemory::slotsOf(const Value* pointer) const {
  if (!pointer->type.isPointer() || pointer->isConstant()) return {};
  const bool isOfBody = llvm::any_of(stages, [&](const Stage* stage) { return isInside(pointer, stage); });
  return isOfBody ? slots.lookup(pointer) : outsideMemory();
}

bool OwnMemory::isInterleaved(const Value* pointer) const {
  return llvm::any_of(slotsOf(pointer), [&](Slot slot) { return slot.first && !plain.contains(slot.first); });
}

bool OwnMemory::isConfined(const Value* pointer) const {
  return llvm::all_of(slotsOf(pointer), [&](Slot slot) { return slot.first && !escaped.contains(slot.first); });
}

llvm::ArrayRef<const Op*> OwnMemory::popsOf(const Push* push) const {
  const auto found = pops.find(push->pair);
  return found == pops.end() ? llvm::ArrayRef<const Op*>() : found->second;
}

void OwnMemory::point(const Value* pointer, const Slots& targets) {
  if (pointer->type.isPointer()) changed |= slots[pointer].set_union(targets);
}

void OwnMemory::mark(llvm::DenseSet<const Op*>& allocations, const Slots& marked) {
  for (const auto& [allocation, offset] : marked) changed |= allocation && allocations.insert(allocation).second;
}

// Interleaving would scramble a scalar that is also read in pieces.
void OwnMemory::access(const Value* pointer, std::int64_t size) {
  for (const Slot& slot : slotsOf(pointer)) {
    std::int64_t& known = contents[slot].size;
    if (known == 0) known = size;
    if (known != size || (slot.first && slot.second % size != 0)) mark(plain, slotsOf(pointer));
  }
}

void OwnMemory::derive(const Op* op) {
  Slots targets;
  for (const auto& [allocation, offset] : slotsOf(op->operands[0])) {
    const auto reach = [&, &allocation = allocation, &offset = offset](std::int64_t further) {
      const std::int64_t size = allocation ? std::max<std::int64_t>(allocation->as<Allocate>()->size, 1) : 1;
      targets.insert({allocation, ((offset + further) % size + size) % size});
    };
    reach(op->is<Field>() ? op->as<Field>()->offset : 0);
    if (op->is<Adjacent>()) llvm::for_each(op->as<Adjacent>()->offsets, reach);
  }
  point(op->result(), targets);
}

void OwnMemory::visit(const Op* op) {
  const auto flow = [&](const Value* from, const Value* to) { point(to, slotsOf(from)); };
  // These run one lane at a time, on plain addresses.
  if (isNullable(op) || op->is<ThreadCopy>()) mark(plain, slotsOf(op->operands[0]));
  if (op->effect() == Effect::Nested) return op->forEachTransfer(flow);
  if (op->is<AddressOp>() || op->is<ThreadCopy, Varying>()) return derive(op);
  if (op->is<Allocate>()) {
    changed |= slots[op->result()].insert({op, 0});
    return;
  }
  if (op->is<Select>()) {
    for (const unsigned side : {1, 2}) flow(op->operands[side], op->result());
    return;
  }
  if (const Push* push = op->as<Push>()) {
    for (const Op* pop : popsOf(push))
      for (const auto [from, to] : llvm::zip(op->operands, pop->results)) flow(from, to);
    return;
  }
  const Effects effects = op->effects();
  for (const Access& a : effects.accesses) {
    if (a.mode == Access::Free) {
      if (!isConfined(a.pointer)) mark(escaped, slotsOf(a.pointer));
      continue;
    }
    access(a.pointer, a.type.size());
    if (!a.scalar) continue;
    if (a.mode == Access::Read) {
      for (const Slot& slot : slotsOf(a.pointer)) point(a.scalar, Slots(contents[slot].pointers));
      if (!isConfined(a.pointer)) point(a.scalar, outsideMemory());
    } else {
      for (const Slot& slot : slotsOf(a.pointer))
        if (slot.first) changed |= contents[slot].pointers.set_union(slotsOf(a.scalar));
      if (!isConfined(a.pointer)) mark(escaped, slotsOf(a.scalar));
    }
  }
  if (!effects.accesses.empty() || op->is<Pop>() || comparesAddresses(op)) return;
  for (const Value* operand : op->operands) mark(escaped, slotsOf(operand));
  for (const Value* result : op->results) point(result, outsideMemory());
}

// Code that is handed an object can reach what that points to, and one pointer has one way of addressing.
void OwnMemory::spread() {
  for (const auto& [slot, held] : contents)
    if (escaped.contains(slot.first)) mark(escaped, held.pointers);
  for (const Op* allocation : escaped) changed |= plain.insert(allocation).second;
  for (const auto& [pointer, targets] : slots)
    if (llvm::any_of(targets, [&](Slot slot) { return !slot.first || plain.contains(slot.first); }))
      mark(plain, targets);
}

} // namespace sgc
