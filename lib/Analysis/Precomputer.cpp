#include "Analysis/Precomputer.h"

namespace sgc {

bool precedes(const Value* value, const Op* op) {
  if (value->isConstant()) return true;
  while (op && op->parent != value->block()) op = op->parent->parent;
  if (!op || !value->op) return op != nullptr;
  return llvm::find(op->parent->ops, value->op) < llvm::find(op->parent->ops, op);
}

Value* Precomputer::operator()(Value* value) {
  value = resolved(value);
  if (value->isConstant()) return value;
  if (const auto found = repeated.find(value); found != repeated.end()) return found->second;
  Value* there = known(value);
  if (!there && value->op) there = repeat(value->op);
  return repeated[value] = there;
}

// A real might round differently, or be out of an integer's range where the op would not have run.
Value* Precomputer::repeat(const Op* op) {
  if (!(op->is<BinaryOp, Cast, Select, Neg, Not>() || op->is<Index, Field, Distance>()) || op->effects().mayTrap)
    return nullptr;
  Values operands;
  for (Value* operand : op->operands)
    if (operand->type.isReal() || !operands.emplace_back((*this)(operand))) return nullptr;
  const Op* copy = b.createLike(op, operands);
  Value* simpler = copy->fold(b);
  return simpler ? simpler : copy->result();
}

} // namespace sgc
