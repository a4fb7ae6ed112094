#include "AD/Adjoint.h"

#include "AD/Partials.h"
#include "Analysis/Aliasing.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

void AdjointWriter::add(Value* primal, Value* cotangent) {
  if (!cotangent || !activity.isActive(primal) || cotangent->real() == 0.0) return;
  cotangent = b.cast(cotangent, primal->type.scalar);
  Value*& total = cotangents[primal];
  total = total ? b.add(total, cotangent) : cotangent;
}

Values AdjointWriter::cotangentsOf(llvm::ArrayRef<Value*> primals) const {
  return llvm::to_vector<4>(llvm::map_range(primals, [&](Value* primal) { return cotangents.lookup(primal); }));
}

AdjointWriter::Cotangents AdjointWriter::reverseBlock(Block* forward, Block* reverse, llvm::ArrayRef<Value*> seeds) {
  if (endsInThrow(forward)) return {};
  if (forward != reverse) twins[reverse] = forward;
  Cotangents outer = std::exchange(cotangents, runningSums.lookup(forward));
  const std::vector<Op*> ops = forward->ops;
  b.within(reverse, [&] {
    for (const auto [yield, seed] : llvm::zip(forward->yields, seeds)) add(yield, seed);
    for (Op* op : llvm::reverse(ops)) {
      b.location = op->location;
      reverseOp(op);
    }
  });
  cotangents.remove_if([&](const auto& entry) { return entry.first->op && entry.first->block() == forward; });
  return std::exchange(cotangents, std::move(outer));
}

void AdjointWriter::reverseOp(Op* op) {
  for (Value* result : op->results)
    if (Value* d = cotangents.lookup(result); d && d->name.empty() && !d->isConstant() && !result->name.empty())
      d->name = b.module.keep("d_" + result->name.str());
  switch (op->kind) {
  case Kind::Load: return reverseLoad(op);
  case Kind::Store:
  case Kind::Accumulate: return reverseWrite(op);
  case Kind::Contract: return reverseContract(op);
  case Kind::If: return reverseIf(op);
  case Kind::For:
  case Kind::Loop: return reverseLoop(op);
  case Kind::Call: return reverseCall(op);
  case Kind::Stage: return reverseStage(op);
  case Kind::Primitive:
    if (op->has(Flag::Recorded) && op->has(Flag::ForwardOnly))
      diagnostics.error(
          op->location,
          "hvp needs a reverse rule for this function, which has only SG_PUSHFORWARD_OF; add an SG_PULLBACK_OF rule");
    if (op->has(Flag::Recorded)) b.create(Kind::Transpose, op->results.back());
    return;
  default:
    Value* d = op->info().effect == Effect::None ? cotangents.lookup(op->result()) : nullptr;
    for (const auto [position, operand] : llvm::enumerate(op->operands))
      if (d && activity.isActive(operand)) add(operand, timesPartial(b, d, op, position, op->parent, limits));
  }
}

} // namespace sgc
