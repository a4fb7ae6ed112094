#include "Target/Simd/Uniformity.h"

#include "Analysis/PointsTo.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

bool truncates(const Op* op) {
  if (const Math* math = op->as<Math>())
    return math->shape() == MathShape::Step || math->isAnyOf({MathFunction::fmod, MathFunction::remainder});
  return op->is<Cast>() && op->operands[0]->type.isReal() && op->result()->type.isInteger();
}

bool isExactInLanes(const Math* math) {
  using enum MathFunction;
  return math->isAnyOf({sqrt, fabs, floor, ceil, trunc, copysign, round, nearbyint, fmin, fmax, fdim, fma});
}

} // namespace

Uniformity::Uniformity(llvm::ArrayRef<const Stage*> stages) : memory(stages) {
  for (const Stage* stage : stages) varying.insert(stage->body()->arguments[0]);
  do {
    changed = false;
    for (const Stage* stage : stages) walk(stage->body(), [&](const Op* op) { noteTruncated(op); });
  } while (changed);
  do {
    changed = false;
    for (const Stage* stage : stages) walkUnlessThrown(stage->body(), [&](const Op* op) { visit(op); });
  } while (changed);
}

void Uniformity::noteTruncated(const Op* op) {
  const auto note = [&](const Value* value) { changed |= value->type.isReal() && truncated.insert(value).second; };
  if (op->effect() == Effect::Nested)
    op->forEachTransfer([&](const Value* from, const Value* to) {
      if (truncated.contains(to)) note(from);
    });
  else if (op->isPure() && (truncates(op) || truncated.contains(op->result()))) llvm::for_each(op->operands, note);
  else if (const Load* load = op->as<Load>(); load && truncated.contains(op->result()))
    for (const Cell* cell : memory.ownCellsOf(load->address())) changed |= truncatedCells.insert(cell).second;
  else if (const ScalarWrite* write = op->as<ScalarWrite>();
           write && llvm::any_of(memory.ownCellsOf(write->address()),
                                 [&](const Cell* cell) { return truncatedCells.contains(cell); }))
    note(write->value());
}

bool Uniformity::anyVaries(llvm::ArrayRef<Value*> values) const {
  return llvm::any_of(values, [&](const Value* value) { return varies(value); });
}

bool Uniformity::isMasked(const Op* op, const Block* outer) const {
  for (const Block* block = op->parent; block != outer && !block->parent->is<Stage>(); block = block->outer())
    if (diverges(block->parent)) return true;
  return false;
}

bool Uniformity::sparesIdleLanes(const Op* write, Value* pointer) const {
  const Allocate* memory = rootOf(pointer)->definedBy<Allocate>();
  return isMasked(write, memory && !memory->idleLanesRead ? memory->parent : nullptr);
}

bool Uniformity::runsByLane(const Op* op) const {
  if (op->is<Call, Primitive, Transpose, RequireUnchanged>()) return true;
  if (isOnHeap(op)) return op->as<Allocate>()->region != Region::pool;
  if (const Delete* release = op->as<Delete>()) return release->region != Region::pool;
  if (op->is<ForeignCall>()) return !traitsOf(op).pure || anyVaries(op->operands);
  // Vector maths may differ in the last bit, which floor(log(x) / log(2)) turns into a whole unit.
  if (op->is<Math>())
    return truncated.contains(op->result()) && !isExactInLanes(op->as<Math>()) && anyVaries(op->operands);
  if (isNullable(op)) return op->effect() == Effect::Write || anyVaries(op->operands);
  return op->is<ThreadCopy, Elements>() && anyVaries(op->operands);
}

// All lanes start a forward loop together, so what it carries can be uniform among those that are still running.
void Uniformity::visitControl(const Op* op) {
  op->forEachTransfer([&](const Value* from, const Value* to) { mark(to, varies(from)); });
  for (const auto [k, result] : llvm::enumerate(op->results)) {
    mark(result, diverges(op));
    if (const For* loop = op->as<For>(); loop && loop->reversed) mark(loop->carried(k), diverges(op));
  }
}

void Uniformity::visit(const Op* op) {
  if (op->effect() == Effect::Nested) return visitControl(op);
  if (op->is<Allocation>()) return mark(op->result(), !memory.isInterleaved(op->result()));
  if (const Push* push = op->as<Push>())
    for (const Op* pop : memory.pointsTo.popsOf(push))
      for (const auto [from, to] : llvm::zip(push->values(), pop->results)) mark(to, varies(from));
  // A mask only says where a load's value is needed.
  bool hasVaryingInput = op->is<Load>() ? varies(op->as<Load>()->address()) : anyVaries(op->operands);
  for (const Access& access : op->effects().accesses)
    for (const Cell* cell : memory.ownCellsOf(access.pointer)) {
      if (access.mode == Access::Read) hasVaryingInput |= varyingCells.contains(cell);
      else if (access.modifies() && (access.matrix || hasVaryingInput || sparesIdleLanes(op, access.pointer)))
        changed |= varyingCells.insert(cell).second;
    }
  for (const Value* result : op->results) mark(result, hasVaryingInput || op->is<Seed>() || runsByLane(op));
}

} // namespace sgc
