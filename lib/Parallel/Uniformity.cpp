#include "Parallel/Uniformity.h"

#include "Analysis/Aliasing.h"
#include "Analysis/PointsTo.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

Uniformity::Uniformity(const Op* stage) : stage(stage) {
  varying.insert(stage->body()->arguments[0]);
  walk(stage->body(), [&](const Op* op) {
    if (op->is(Kind::Pop)) pops[op->imm].push_back(op);
  });
  do {
    changed = false;
    visit(stage->body());
  } while (changed);
}

bool Uniformity::diverges(const Op* op) const {
  return varies(op->is(Kind::Loop) ? op->body()->yields[0] : op->operands[0]);
}

void Uniformity::mark(llvm::DenseSet<const Value*>& set, const Value* value, bool holds) {
  changed |= holds && set.insert(value).second;
}

void Uniformity::visit(const Block* block) {
  const auto flow = [&](const Value* from, const Value* to) {
    mark(varying, to, varies(from));
    mark(own, to, isOwn(from));
  };
  if (endsInThrow(block)) return;
  for (const Op* op : block->ops) {
    if (op->is(Kind::Push))
      for (const Op* pop : pops.lookup(op->imm))
        for (const auto [from, to] : llvm::zip(op->operands, pop->results)) flow(from, to);
    if (op->effect() == Effect::Nested) {
      forEachTransfer(op, flow);
      for (const Block* nested : op->blocks) visit(nested);
      for (const auto [k, result] : llvm::enumerate(op->results)) {
        mark(varying, result, diverges(op));
        if (op->isLoop()) mark(varying, op->carried(k), varies(result));
      }
    } else if (op->effect() == Effect::Allocate) {
      mark(own, op->result(), true);
    } else if (op->is(Kind::Load)) {
      mark(varying, op->result(), varies(op->address()) || isOwn(op->address()));
    } else if (op->info().effect == Effect::None) {
      mark(varying, op->result(),
           op->is(Kind::Seed) || llvm::any_of(op->operands, [&](const Value* x) { return varies(x); }));
      mark(own, op->result(),
           op->result()->type.isPointer() && llvm::any_of(op->operands, [&](const Value* x) { return isOwn(x); }));
    }
  }
}

llvm::StringRef Uniformity::reasonAgainst(const Op* op, bool isMasked) const {
  const auto anyVaries = [&](llvm::ArrayRef<Value*> values) {
    return llvm::any_of(values, [&](const Value* x) { return varies(x); });
  };
  if (op->has(Flag::Nullable)) return "this pointer may lead to data or to values with derivatives";
  bool mixes = op->is(Kind::Store) && isOwn(op->operands[1]);
  const auto flow = [&](const Value* from, const Value* to) {
    mixes |= isOwn(to) && !isOwn(from) && !from->isConstant();
  };
  if (op->effect() == Effect::Nested) forEachTransfer(op, flow);
  if (op->is(Kind::Select))
    for (const unsigned side : {1, 2}) flow(op->operands[side], op->result());
  if (mixes) return "a pointer to the element's own memory is stored, or mixed with others";
  switch (op->kind) {
  case Kind::Opaque:
    return op->has(Flag::Pure) && !anyVaries(op->operands) &&
                   llvm::none_of(op->operands, [&](const Value* x) { return isOwn(x); })
               ? ""
               : "this call runs one element at a time";
  case Kind::Call: return "this call is recursive or too large to inline";
  case Kind::New:
  case Kind::Delete: return "this vector grows, or outlives its block";
  case Kind::Push:
  case Kind::Pop: return "";
  case Kind::Private:
  case Kind::Elements: return anyVaries(op->operands) ? "each element reads a different vector" : "";
  case Kind::Contract:
    for (const auto [position, operand] : llvm::enumerate(op->operands))
      if (varies(operand) && (!operand->type.isPointer() || isOwn(operand)))
        return "the shape of this product differs between elements";
    return isMasked ? "only some elements compute this product" : "";
  default: return op->effect() == Effect::Unknown || op->is(Kind::Adopt) ? "this runs one element at a time" : "";
  }
}

Uniformity::Obstacle Uniformity::obstacleIn(const Block* block, bool isMasked) const {
  if (endsInThrow(block)) return {};
  for (const Op* op : block->ops) {
    if (const llvm::StringRef reason = reasonAgainst(op, isMasked); !reason.empty()) return {op, reason};
    for (const Block* nested : op->blocks)
      if (const Obstacle found = obstacleIn(nested, isMasked || diverges(op)); found.op) return found;
  }
  return {};
}

} // namespace sgc
