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

const Op* Flow::withinOperands(const Op* op) const {
  for (const auto [operand, bytes] : llvm::zip(op->operands, op->numbers))
    if (const Op* cause = bytes != 0 ? within(operand, std::abs(bytes)) : nullptr) return cause;
  return nullptr;
}

} // namespace sgc
