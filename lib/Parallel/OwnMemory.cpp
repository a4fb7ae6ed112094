#include "Parallel/OwnMemory.h"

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

void walkUnlessThrown(const Block* block, llvm::function_ref<void(Op*)> visit) {
  if (endsInThrow(block)) return;
  for (Op* op : block->ops) {
    visit(op);
    for (const Block* nested : op->blocks) walkUnlessThrown(nested, visit);
  }
}

OwnMemory::OwnMemory(llvm::ArrayRef<const Op*> stages) : stages(stages) {
  for (const Op* stage : stages)
    walk(stage->body(), [&](const Op* op) {
      if (op->is(Kind::Pop)) pops[op->imm].push_back(op);
    });
  do {
    changed = false;
    for (const Op* stage : stages) walkUnlessThrown(stage->body(), [&](const Op* op) { visit(op); });
    spread();
  } while (changed);
}

OwnMemory::Slots OwnMemory::slotsOf(const Value* pointer) const {
  if (!pointer->type.isPointer() || pointer->isConstant()) return {};
  const bool isOfBody = llvm::any_of(stages, [&](const Op* stage) { return isInside(pointer, stage); });
  return isOfBody ? slots.lookup(pointer) : outsideMemory();
}

bool OwnMemory::isInterleaved(const Value* pointer) const {
  return llvm::any_of(slotsOf(pointer), [&](Slot slot) { return slot.first && !plain.contains(slot.first); });
}

bool OwnMemory::isConfined(const Value* pointer) const {
  return llvm::all_of(slotsOf(pointer), [&](Slot slot) { return slot.first && !escaped.contains(slot.first); });
}

llvm::ArrayRef<const Op*> OwnMemory::popsOf(const Op* push) const {
  const auto found = pops.find(push->imm);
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
      const std::int64_t size = allocation ? std::max<std::int64_t>(allocation->imm, 1) : 1;
      targets.insert({allocation, ((offset + further) % size + size) % size});
    };
    reach(op->is(Kind::Field) ? op->imm : 0);
    llvm::for_each(op->numbers, reach);
  }
  point(op->result(), targets);
}

void OwnMemory::visit(const Op* op) {
  const auto flow = [&](const Value* from, const Value* to) { point(to, slotsOf(from)); };
  // These run one lane at a time, on plain addresses.
  if (op->has(Flag::Nullable) || op->is(Kind::Private)) mark(plain, slotsOf(op->operands[0]));
  if (op->effect() == Effect::Nested) return forEachTransfer(op, flow);
  if (derivesAddress(op) || op->is(Kind::Private) || op->is(Kind::Varying)) return derive(op);
  switch (op->kind) {
  case Kind::Local:
  case Kind::Scratch:
  case Kind::Reserve:
  case Kind::New: changed |= slots[op->result()].insert({op, 0}); break;
  case Kind::Select:
    for (const unsigned side : {1, 2}) flow(op->operands[side], op->result());
    break;
  case Kind::Push:
    for (const Op* pop : popsOf(op))
      for (const auto [from, to] : llvm::zip(op->operands, pop->results)) flow(from, to);
    break;
  case Kind::Load:
    access(op->address(), op->accessType().size());
    for (const Slot& slot : slotsOf(op->address())) point(op->result(), Slots(contents[slot].pointers));
    if (!isConfined(op->address())) point(op->result(), outsideMemory());
    break;
  case Kind::Store:
  case Kind::Accumulate:
    access(op->address(), op->accessType().size());
    for (const Slot& slot : slotsOf(op->address()))
      if (slot.first) changed |= contents[slot].pointers.set_union(slotsOf(op->operands[1]));
    if (!isConfined(op->address())) mark(escaped, slotsOf(op->operands[1]));
    break;
  case Kind::Contract:
    for (const unsigned position : {ContractTarget, ContractLeft, ContractRight})
      access(op->operands[position], op->imm);
    break;
  case Kind::Delete:
    // All that one `delete` may free must come from one heap.
    if (!isConfined(op->address())) mark(escaped, slotsOf(op->address()));
    break;
  case Kind::Pop: break;
  default:
    if ((op->kind >= Kind::Eq && op->kind <= Kind::Le) || op->is(Kind::Distance)) break;
    for (const Value* operand : op->operands) mark(escaped, slotsOf(operand));
    for (const Value* result : op->results) point(result, outsideMemory());
  }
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
