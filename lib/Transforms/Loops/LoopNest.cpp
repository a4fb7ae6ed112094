#include "Transforms/Loops/LoopNest.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {

bool dependsOnIndex(const Value* value, const Op* loop) {
  llvm::SmallSetVector<const Value*, 16> sources;
  sources.insert(value);
  for (std::size_t next = 0; next < sources.size(); ++next)
    if (const Op* op = sources[next]->op; op && isInside(op->parent, loop))
      sources.insert(op->operands.begin(), op->operands.end());
  return sources.contains(loop->body()->arguments[0]);
}

std::optional<Affine> Nest::address(Value* pointer, std::int64_t size) {
  if (!isInside(pointer, outermost)) return Affine{pointer, {zero(), zero()}};
  if (const Field* field = pointer->definedBy<Field>()) {
    const auto record = address(field->base(), size);
    return record ? std::optional(Affine{b.field(record->base, field->offset), record->strides}) : std::nullopt;
  }
  const Index* op = pointer->definedBy<Index>();
  auto result = op && op->stride % size == 0 ? address(op->base(), size) : std::nullopt;
  const auto position = result ? integer(op->position()) : std::nullopt;
  if (!position) return std::nullopt;
  result->base = b.index(result->base, position->base, op->stride);
  for (const int k : {0, 1})
    result->strides[k] =
        b.add(result->strides[k], b.mul(position->strides[k], b.integer(Scalar::I64, op->stride / size)));
  return result;
}

std::optional<Affine> Nest::integer(Value* value) {
  if (!isInside(value, outermost)) return Affine{b.cast(value, Scalar::I64), {zero(), zero()}};
  Affine result{zero(), {zero(), zero()}};
  for (const int k : {0, 1})
    if (loops[k] && value == loops[k]->index()) return result.strides[k] = b.integer(Scalar::I64, 1), result;

  // Narrower unsigned arithmetic may wrap.
  if (!value->type.isInteger() || (value->type.size() < 8 && value->type.scalar != Scalar::I32)) return std::nullopt;
  if (const Cast* cast = value->definedBy<Cast>())
    return value->type.size() == 8 || cast->exact ? integer(cast->input()) : std::nullopt;
  const BinaryOp* op = value->definedBy<BinaryOp>();
  if (!op || !op->is<Add, Sub, Mul>()) return std::nullopt;
  auto left = integer(op->left()), right = integer(op->right());
  if (!left || !right) return std::nullopt;
  if (op->is<Mul>() && isInside(op->right(), outermost)) {
    if (isInside(op->left(), outermost)) return std::nullopt;
    std::swap(left, right);
  }
  result.base = b.binaryLike(op, left->base, right->base);
  for (const int k : {0, 1})
    result.strides[k] = b.binaryLike(op, left->strides[k], op->is<Mul>() ? right->base : right->strides[k]);
  return result;
}

} // namespace sgc
