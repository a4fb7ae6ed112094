#include "AD/Shadows.h"

#include "Analysis/Aliasing.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

Shadows::Shadows(Module& module, const PointsTo& pointsTo, const Activity& activity, Purpose purpose)
    : b(module, nullptr), activity(activity), purpose(purpose) {
  for (const Function* function : pointsTo.functions()) {
    Block* body = function->body;
    ownCounts[function] = {body->arguments.size(), body->yields.size()};
    for (Value* parameter : Values(body->arguments))
      if (activity.hasShadow(parameter)) define(parameter, module.addArgument(body, Scalar::Ptr));
  }
  for (const Function* function : pointsTo.functions()) {
    addWithin(function->body);
    for (const Value* result : Values(function->body->yields))
      if (activity.hasShadow(result)) function->body->yields.push_back(of(result));
  }
}

const Op* Shadows::original(const Op* access) const {
  const Op* found = originals.lookup(access);
  return found ? found : access;
}

Value* Shadows::isPresent(Builder& at, const Value* pointer) const {
  return activity.mayPointToData(pointer) ? at.binary(Kind::Ne, of(pointer), at.zero(Scalar::Ptr)) : at.boolean(true);
}

Value* Shadows::orNull(const Value* pointer) { return of(pointer) ? of(pointer) : b.zero(Scalar::Ptr); }

void Shadows::define(Value* pointer, Value* shadow) {
  shadows[pointer] = shadow;
  if (!pointer->name.empty() && shadow->name.empty() && !shadow->isConstant())
    shadow->name = b.module.keep((purpose == ForTangents ? "t_" : "d_") + pointer->name.str());
}

void Shadows::addWithin(Block* block) {
  b.rewrite(block, [&](Op* op) {
    block->append(op);
    if (!op->blocks.empty()) addToControl(op);
    else if (op->is(Kind::Load) || op->is(Kind::Store)) addToAccess(op);
    else addTo(op);
  });
}

void Shadows::addToControl(Op* op) {
  llvm::SmallVector<unsigned> positions;
  for (const auto [k, result] : llvm::enumerate(op->results))
    if (activity.hasShadow(result)) positions.push_back(k);
  const unsigned first = op->results.size();
  for (const unsigned k : positions) {
    if (op->isLoop()) define(op->carried(k), op->carried(b.module.addCarried(op, orNull(op->initial(k)))));
    else b.module.addResult(op, Scalar::Ptr);
    define(op->results[k], op->results.back());
  }
  for (Block* block : op->blocks) {
    addWithin(block);
    for (const auto [added, k] : llvm::enumerate(positions)) {
      if (op->isLoop()) op->next(first + added) = orNull(op->next(k));
      else block->yields.push_back(orNull(block->yields[k]));
    }
  }
}

void Shadows::addToAccess(Op* op) {
  Value* pointer = op->is(Kind::Load) ? op->result() : op->operands[1];
  if (!pointer->type.isPointer() || !of(op->address()) || (op->is(Kind::Load) && !activity.hasShadow(pointer))) return;
  Op* copy = b.create(op->kind, op->operands)->set(Flag::Nullable, activity.mayPointToData(op->address()));
  copy->operands[0] = of(op->address());
  if (op->is(Kind::Store)) copy->operands[1] = orNull(pointer);
  else define(pointer, b.module.addResult(copy, Scalar::Ptr));
  originals[copy] = op;
}

void Shadows::addTo(Op* op) {
  if (op->is(Kind::Call)) {
    const auto [parameters, results] = ownCounts[op->callee];
    for (unsigned k = 0; k < parameters; ++k)
      if (activity.hasShadow(op->callee->body->arguments[k])) op->operands.push_back(orNull(op->operands[k]));
    for (unsigned k = 0; k < results; ++k)
      if (activity.hasShadow(op->results[k])) define(op->results[k], b.module.addResult(op, Scalar::Ptr));
    return;
  }
  if (op->results.empty() || !activity.hasShadow(op->result())) return;
  Value* pointer = op->result();
  switch (op->kind) {
  case Kind::Primitive:
    // The forward pass replaces this stand-in.
    if (purpose == ForTangents) return define(pointer, b.module.addArgument(b.module.addBlock(nullptr), Scalar::Ptr));
    for (const Value* operand : Values(op->operands)) op->operands.push_back(orNull(operand));
    define(pointer, b.module.addResult(op->set(Flag::Recorded), Scalar::Ptr));
    b.module.addResult(op, Scalar::Ptr, "record");
    break;
  case Kind::Select:
    define(pointer, b.select(op->operands[0], orNull(op->operands[1]), orNull(op->operands[2])));
    break;
  case Kind::Index:
  case Kind::Field: {
    Op* copy = b.create(op->kind, op->operands, pointer->type, op->imm)
                   ->set(Flag::Nullable, activity.mayPointToData(op->operands[0]));
    copy->operands[0] = of(op->operands[0]);
    define(pointer, copy->result());
    break;
  }
  default:
    if (op->effect() == Effect::Allocate) return define(pointer, allocateFor(op));
    // A stage's tangents are whole containers too, which the reverse pass may read again.
    const bool isWhole = purpose == ForTangents && op->is(Kind::Elements) &&
                         rootOf(op->operands[1])->definedBy(Kind::Primitive) && of(op->operands[1]);
    define(pointer, isWhole ? b.compute(Kind::Elements, {of(op->operands[0]), of(op->operands[1]), op->operands[2]},
                                        Scalar::Ptr, op->imm)
                            : of(op->operands[0]));
  }
}

// A cotangent outlives its object. A tangent need not: see TangentLives.h for those of the heap.
Value* Shadows::allocateFor(const Op* allocation) {
  const auto zeroed = [&](Kind kind, llvm::ArrayRef<Value*> operands) {
    return b.create(kind, operands, Type(Scalar::Ptr), allocation->imm)->set(Flag::Zeroed)->result();
  };
  Value* count = allocation->operands.empty() ? b.size(1) : allocation->operands.back();
  if (purpose == ForCotangents) return zeroed(Kind::Reserve, count);
  if (endsWithBlock(allocation)) return zeroed(allocation->kind, allocation->operands);
  if (Op* stage = enclosingStage(allocation->parent)) stage->set(Flag::Saves);
  Value* memory = zeroed(Kind::Reserve, count);
  return allocation->is(Kind::Adopt)
             ? b.create(Kind::Adopt, {memory, allocation->operands[1], count}, memory->type, allocation->imm)->result()
             : memory;
}

} // namespace sgc
