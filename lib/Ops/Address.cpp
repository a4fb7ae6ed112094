#include "Ops/Builder.h"
#include "Ops/Calls.h"

namespace sgc {

DEFINE_OP(Index, "index");
DEFINE_OP(Field, "field");
DEFINE_OP(Adjacent, "adjacent");
DEFINE_OP(DataOnly, "data_only");
DEFINE_OP(Narrow, "narrow");
DEFINE_OP(Retype, "retype");
DEFINE_OP(Sentinel, "sentinel");
DEFINE_OP(Distance, "distance");
DEFINE_OP(GlobalVariable, "global");
DEFINE_OP(Text, "text");
DEFINE_OP(Table, "table");

Value* Index::fold(Builder& b) const {
  if (position()->integer() == 0 && base()->type == result()->type) return base();
  const Index* inner = base()->definedBy<Index>();
  if (!inner || inner->stride != stride || !isPlain() || !inner->isPlain() || result()->type.lanes) return nullptr;
  return b.index(inner->base(), b.add(inner->position(), position()), stride);
}

Value* Field::fold(Builder& b) const {
  if (const Field* inner = base()->definedBy<Field>(); inner && isPlain() && inner->isPlain())
    return b.field(inner->base(), inner->offset + offset);
  return offset == 0 ? base() : nullptr;
}

Value* Retype::fold(Builder& /*b*/) const {
  const Retype* inner = base()->definedBy<Retype>();
  if (inner && inner->from == to && inner->to == from && from.name.empty()) return inner->base();
  return base()->isConstant() ? base() : nullptr;
}

Value* Distance::fold(Builder& b) const {
  if (const auto at = positionsInOneArray(b, left(), right()); at && at->stride == stride)
    return b.sub(at->first, at->second);
  return left() == right() || (left()->integer() && right()->integer()) ? b.zero(result()->type) : nullptr;
}

Value* rootOf(Value* pointer) {
  pointer = resolved(pointer);
  while (const AddressOp* op = pointer->definedBy<AddressOp>()) pointer = resolved(op->base());
  return pointer;
}

std::pair<Value*, std::int64_t> splitOffset(Value* pointer) {
  std::int64_t offset = 0;
  for (pointer = resolved(pointer); const AddressOp* op = pointer->definedBy<AddressOp>();
       pointer = resolved(op->base())) {
    const Index* index = op->as<Index>();
    if (const auto position = index ? resolved(index->position())->integer() : std::nullopt)
      offset += *position * index->stride;
    else if (const Field* field = op->as<Field>()) offset += field->offset;
    else if (!op->is<Adjacent>() && !onlyNarrows(op)) break;
  }
  return {pointer, offset};
}

bool onlyNarrows(const Op* op) {
  return op->is<Narrow>() || (op->is<DataOnly>() && op->as<DataOnly>()->message.empty());
}

bool isNeverNull(const Value* pointer) {
  if (const Field* field = pointer->definedBy<Field>()) return !field->nullable;
  return pointer->op && pointer->op->is<CodeAddress, Allocate>();
}

bool comparesAddresses(const Op* op) { return op->is<Comparison, Distance>(); }

std::optional<Positions> positionsInOneArray(Builder& b, Value* p, Value* q) {
  const Index *left = p->definedBy<Index>(), *right = q->definedBy<Index>();
  if (left && left->base() == q) return Positions{left->position(), b.zero(Scalar::I64), left->stride};
  if (right && right->base() == p) return Positions{b.zero(Scalar::I64), right->position(), right->stride};
  if (left && right && left->base() == right->base() && left->stride == right->stride)
    return Positions{left->position(), right->position(), left->stride};
  return std::nullopt;
}

} // namespace sgc
