#include "Analysis/Estimator.h"

namespace sgc {
namespace {

// What a loop carries is taken to stay as it starts, as the length of a vector that is swapped does.
Value* initialOf(Value* value) {
  const Op* holder = value->op ? value->op : value->owner ? value->owner->parent : nullptr;
  const Loop* loop = holder ? holder->as<Loop>() : nullptr;
  for (unsigned k = 0; loop && k < loop->carriedCount(); ++k)
    if (value == loop->carried(k) || value == loop->results[k]) return resolved(loop->initial(k));
  return nullptr;
}

std::pair<Value*, Polynomial> firstAddress(Value* pointer) {
  Value* start = initialOf(rootOf(pointer));
  if (!start) return {rootOf(pointer), Polynomial::offsetOf(pointer)};
  const auto [root, offset] = firstAddress(start);
  return {root, offset + Polynomial::offsetOf(pointer)};
}

} // namespace

Value* Estimator::mean(Value* integer) {
  integer = resolved(integer);
  if (const auto found = means.find(integer); found != means.end()) return found->second;
  Value* result = nullptr;
  const Op* holder = integer->owner ? integer->owner->parent : nullptr;
  if (Value* known = before(integer)) result = b.cast(b.cast(known, Scalar::I64), Scalar::F64);
  else if (Value* start = initialOf(integer)) result = mean(start);
  else if (holder && holder->is<For, Stage>()) result = b.mul(b.sub(iterations(holder), number(1)), number(0.5));
  else if (integer->op) result = meanOfOp(integer->op);
  return means[integer] = result;
}

Value* Estimator::meanOfOp(const Op* op) {
  if (const Select* choice = op->as<Select>())
    return choice->ifFalse()->integer() == 0 ? mean(choice->ifTrue()) : nullptr;
  if (const Cast* cast = op->as<Cast>()) return cast->input()->type.isInteger() ? mean(cast->input()) : nullptr;
  if (const Distance* length = op->as<Distance>()) {
    const auto [end, endOffset] = firstAddress(length->left());
    const auto [begin, offset] = firstAddress(length->right());
    Value* bytes = before(endOffset - offset);
    if (!bytes || (begin != end && !(before(begin) && before(end)))) return nullptr;
    if (begin != end) bytes = b.add(bytes, b.compute<Distance>({before(end), before(begin)}, Scalar::I64, 1));
    return b.div(b.cast(bytes, Scalar::F64), number(static_cast<double>(length->stride)));
  }
  if (!op->is<Add, Sub, Mul, Div>()) return nullptr;
  Value *left = mean(op->operands[0]), *right = mean(op->operands[1]);
  return left && right ? b.binaryLike(op->as<BinaryOp>(), left, right) : nullptr;
}

Value* Estimator::count(Value* integer) {
  Value* value = mean(integer);
  return value ? b.select(b.isPositive(value), value, number(0)) : guess();
}

Value* Estimator::iterations(const Op* loop) {
  return loop->is<While>() ? guess() : count(loop->as<BlockOp>()->decision());
}

Value* Estimator::perRun(const Block* block, Weight weight) {
  double fixed = 0;
  Value* rest = nullptr;
  for (const Op* op : endsInThrow(block) ? std::vector<Op*>() : block->ops) {
    Value* term = total(op, weight);
    if (term->real()) fixed += *term->real();
    else rest = rest ? b.add(rest, term) : term;
  }
  return !rest ? number(fixed) : fixed == 0 ? rest : b.add(rest, number(fixed));
}

Value* Estimator::total(const Op* op, Weight weight) {
  Value* own = weight(op);
  if (op->blocks.empty()) return own ? own : number(0);
  Value* held = perRun(op->body(), weight);
  if (const If* branch = op->as<If>()) {
    Value *other = perRun(op->blocks[1], weight), *condition = before(branch->condition());
    hasGuessed |= !condition && held != other;
    held = condition ? b.select(condition, held, other) : b.mul(b.add(held, other), number(0.5));
  } else if (repeats(op) && held->real() != 0.0) {
    held = b.mul(iterations(op), held);
  }
  return own ? b.add(own, held) : held;
}

} // namespace sgc
