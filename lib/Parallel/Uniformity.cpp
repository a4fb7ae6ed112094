#include "Parallel/Uniformity.h"

#include "Analysis/Aliasing.h"
#include "Analysis/PointsTo.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

bool truncates(const Op* op) {
  if (op->is(Kind::Math))
    return llvm::is_contained({"floor", "ceil", "trunc", "round", "nearbyint", "logb", "fmod", "remainder"}, op->text);
  return op->is(Kind::Cast) && op->operands[0]->type.isReal() && op->result()->type.isInteger();
}

bool isExactInLanes(const Op* math) {
  static constexpr llvm::StringRef names[] = {"sqrt",  "fabs",      "floor", "ceil", "trunc", "copysign",
                                              "round", "nearbyint", "fmin",  "fmax", "fdim",  "fma"};
  return llvm::is_contained(names, math->text);
}

} // namespace

Uniformity::Uniformity(llvm::ArrayRef<const Op*> stages) : memory(stages) {
  for (const Op* stage : stages) varying.insert(stage->body()->arguments[0]);
  do {
    changed = false;
    for (const Op* stage : stages) walk(stage->body(), [&](const Op* op) { noteTruncated(op); });
  } while (changed);
  do {
    changed = false;
    for (const Op* stage : stages) walkUnlessThrown(stage->body(), [&](const Op* op) { visit(op); });
  } while (changed);
}

void Uniformity::noteTruncated(const Op* op) {
  const auto note = [&](const Value* value) { changed |= value->type.isReal() && truncated.insert(value).second; };
  if (op->effect() == Effect::Nested)
    forEachTransfer(op, [&](const Value* from, const Value* to) {
      if (truncated.contains(to)) note(from);
    });
  else if (op->info().effect == Effect::None && (truncates(op) || truncated.contains(op->result())))
    llvm::for_each(op->operands, note);
  else if (op->is(Kind::Load) && truncated.contains(op->result()))
    for (const OwnMemory::Slot& slot : memory.slotsOf(op->address()))
      changed |= slot.first && truncatedSlots.insert(slot).second;
  else if ((op->is(Kind::Store) || op->is(Kind::Accumulate)) &&
           llvm::any_of(memory.slotsOf(op->address()),
                        [&](OwnMemory::Slot slot) { return truncatedSlots.contains(slot); }))
    note(op->operands[1]);
}

bool Uniformity::anyVaries(llvm::ArrayRef<Value*> values) const {
  return llvm::any_of(values, [&](const Value* value) { return varies(value); });
}

bool Uniformity::diverges(const Op* op) const {
  return varies(op->is(Kind::Loop) ? op->body()->yields[0] : op->operands[0]);
}

bool Uniformity::isMasked(const Op* op, const Block* outer) const {
  for (const Block* block = op->parent; block != outer && !block->parent->is(Kind::Stage); block = block->outer())
    if (diverges(block->parent)) return true;
  return false;
}

bool Uniformity::sparesIdleLanes(const Op* write) const {
  const Value* root = rootOf(write->address());
  return isMasked(write, isAllocation(root) && !root->op->has(Flag::Masked) ? root->block() : nullptr);
}

bool Uniformity::runsByLane(const Op* op) const {
  if (op->is(Kind::Call)) return true;
  if (op->is(Kind::New) || op->is(Kind::Delete)) return !op->has(Flag::Pooled);
  if (op->is(Kind::Opaque)) return !op->has(Flag::Pure) || anyVaries(op->operands);
  // Vector maths may differ in the last bit, which floor(log(x) / log(2)) turns into a whole unit.
  if (op->is(Kind::Math)) return truncated.contains(op->result()) && !isExactInLanes(op) && anyVaries(op->operands);
  if (op->has(Flag::Nullable)) return op->effect() == Effect::Write || anyVaries(op->operands);
  return (op->is(Kind::Private) || op->is(Kind::Elements)) && anyVaries(op->operands);
}

// All lanes start a forward loop together, so what it carries can be uniform among those that are still running.
void Uniformity::visitControl(const Op* op) {
  forEachTransfer(op, [&](const Value* from, const Value* to) { mark(to, varies(from)); });
  for (const auto [k, result] : llvm::enumerate(op->results)) {
    mark(result, diverges(op));
    if (op->isLoop() && op->has(Flag::Reversed)) mark(op->carried(k), diverges(op));
  }
}

void Uniformity::visitWrite(const Op* op) {
  if (op->is(Kind::Contract) || anyVaries(op->operands) || sparesIdleLanes(op))
    for (const OwnMemory::Slot& slot : memory.slotsOf(op->address()))
      changed |= slot.first && varyingSlots.insert(slot).second;
}

void Uniformity::visit(const Op* op) {
  if (op->effect() == Effect::Nested) return visitControl(op);
  if (op->effect() == Effect::Write && !op->is(Kind::Delete)) return visitWrite(op);
  if (op->effect() == Effect::Allocate) return mark(op->result(), !memory.isInterleaved(op->result()));
  if (op->is(Kind::Push))
    for (const Op* pop : memory.popsOf(op))
      for (const auto [from, to] : llvm::zip(op->operands, pop->results)) mark(to, varies(from));
  const bool readsVarying =
      op->is(Kind::Load) &&
      llvm::any_of(memory.slotsOf(op->address()), [&](OwnMemory::Slot slot) { return varyingSlots.contains(slot); });
  // A mask only says where a load's value is needed.
  const bool hasVaryingInput = op->is(Kind::Load) ? varies(op->address()) : anyVaries(op->operands);
  for (const Value* result : op->results)
    mark(result, readsVarying || hasVaryingInput || op->is(Kind::Seed) || runsByLane(op));
}

} // namespace sgc
