#include "Analysis/Flow.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

void Flow::solve() {
  do {
    changed = false;
    pointsTo.forEachOp([&](const Op* op) { visit(op); });
  } while (changed);
}

const Op* Flow::at(const Value* pointer) const {
  for (const Place place : pointsTo.of(pointer))
    if (const Op* cause = cells.lookup(PointsTo::cellAt(place))) return cause;
  return nullptr;
}

const Op* Flow::within(const Value* pointer, std::int64_t bytes) const {
  const Op* cause = nullptr;
  pointsTo.forEachReachable(pointer, bytes,
                            [&](const Object&, const Cell& cell) { cause = cause ? cause : cells.lookup(&cell); });
  return cause;
}

void Flow::mark(const Value* value, const Op* cause) { changed |= cause && values.try_emplace(value, cause).second; }

void Flow::mark(const Cell* cell, const Op* cause) {
  changed |= cause && cell && cells.try_emplace(cell, cause).second;
}

void Flow::markTargets(const Value* pointer, const Op* cause) {
  for (const Place place : cause ? pointsTo.of(pointer) : Places())
    if (!place.object->isOutside()) mark(PointsTo::cellAt(place), cause);
}

const Op* Flow::ofAny(llvm::ArrayRef<Value*> operands) const {
  for (const Value* operand : operands)
    if (const Op* cause = of(operand)) return cause;
  return nullptr;
}

const Op* Flow::atAny(llvm::ArrayRef<Value*> pointers) const {
  for (const Value* pointer : pointers)
    if (const Op* cause = at(pointer)) return cause;
  return nullptr;
}

const Op* Flow::withinArguments(const ExternalOp* op) const {
  for (const HandedArgument& argument : op->handed())
    if (const Op* cause = argument.bytes != 0 ? within(argument.value, argument.bytes) : nullptr) return cause;
  return nullptr;
}

void Flow::followTransfers(const Op* op) {
  op->forEachTransfer([&](const Value* from, const Value* to) { mark(to, of(from)); });
}

const Op* Flow::ofInputs(const Op* op) const {
  if (op->isPassive() || op->is<BlockOp, Call>()) return nullptr;
  if (const Primitive* primitive = op->as<Primitive>()) return withinArguments(primitive);
  const Op* cause = ofAny(op->operands);
  return cause ? cause : atAny(op->readPointers());
}

void Flow::markOutputs(const Op* op, const Op* cause) {
  if (!cause) return;
  if (op->is<Primitive>()) return markTargets(op->result(), cause);
  for (const Value* result : op->results)
    if (result->type.isReal()) mark(result, cause);
  for (const Value* pointer : op->writtenPointers()) markTargets(pointer, cause);
}

} // namespace sgc
