#include "Transforms/Nest.h"

namespace sgc {

std::optional<Affine> Nest::address(Value* pointer, std::int64_t size) {
  if (!isInside(pointer, outermost)) return Affine{pointer, {zero(), zero()}};
  const Op* op = pointer->op;
  const bool steps = op && op->is(Kind::Index) && op->imm % size == 0;
  auto result = steps || pointer->definedBy(Kind::Field) ? address(op->operands[0], size) : std::nullopt;
  if (result && !steps) return Affine{b.field(result->base, op->imm), result->strides};
  const auto position = result ? integer(op->operands[1]) : std::nullopt;
  if (!position) return std::nullopt;
  result->base = b.index(result->base, position->base, op->imm);
  for (const int k : {0, 1})
    result->strides[k] = b.add(result->strides[k], b.mul(position->strides[k], b.integer(Scalar::I64, op->imm / size)));
  return result;
}

std::optional<Affine> Nest::integer(Value* value) {
  if (!isInside(value, outermost)) return Affine{b.cast(value, Scalar::I64), {zero(), zero()}};
  Affine result{zero(), {zero(), zero()}};
  for (const int k : {0, 1})
    if (loops[k] && loops[k]->is(Kind::For) && value == loops[k]->body()->arguments[0])
      return result.strides[k] = b.integer(Scalar::I64, 1), result;
  const Op* op = value->op;
  // Narrower unsigned arithmetic may wrap.
  if (!op || !value->type.isInteger() || (value->type.size() < 8 && value->type.scalar != Scalar::I32))
    return std::nullopt;
  if (op->is(Kind::Cast))
    return value->type.size() == 8 || op->has(Flag::Exact) ? integer(op->operands[0]) : std::nullopt;
  if (op->kind < Kind::Add || op->kind > Kind::Mul) return std::nullopt;
  auto left = integer(op->operands[0]), right = integer(op->operands[1]);
  if (!left || !right) return std::nullopt;
  if (op->is(Kind::Mul) && isInside(op->operands[1], outermost)) {
    if (isInside(op->operands[0], outermost)) return std::nullopt;
    std::swap(left, right);
  }
  result.base = b.binary(op->kind, left->base, right->base);
  for (const int k : {0, 1})
    result.strides[k] = b.binary(op->kind, left->strides[k], op->is(Kind::Mul) ? right->base : right->strides[k]);
  return result;
}

} // namespace sgc
