#include "Analysis/Ranges.h"

namespace sgc {
namespace {

// Narrower arithmetic may wrap, but for that of an int.
bool cannotWrap(Type type) { return type.isInteger() && (type.size() == 8 || type.scalar == Scalar::I32); }

} // namespace

Ranges::Ranges(Builder& b, const Stage* stage, std::function<bool(const Load*)> isSteady)
    : b(b), stage(stage), isSteady(std::move(isSteady)), before(b, [this](Value* value) { return supply(value); }) {}

void Ranges::enter(const Op* loop, Value* index) {
  indices[loop->body()->arguments[0]] = index;
  for (const Op* op : loop->body()->ops) {
    if (mayThrow(op)) break;
    sureToRun.insert(op);
  }
}

// A load or a division may be made early only if it would be made anyway.
Value* Ranges::supply(Value* value) {
  if (!isInside(value, stage)) return value;
  if (Value* index = indices.lookup(value)) return index;
  const Op* op = value->op;
  if (!sureToRun.contains(op) || value->type.isReal() ||
      !(op->is<Load>() ? isSteady(op->as<Load>()) : op->is<Div, Rem>()))
    return nullptr;
  Values operands;
  for (Value* operand : op->operands)
    if (!operands.emplace_back(before(operand))) return nullptr;
  return b.createLike(op, operands)->result();
}

Ranges::Range Ranges::point(Value* value) {
  Value* number = value->type.isPointer() ? b.zero(Scalar::I64) : b.cast(value, Scalar::I64);
  return {number, number, value->type.isPointer() ? value : nullptr};
}

Ranges::Range Ranges::indicesBelow(const Range& count) {
  Value* zero = b.zero(Scalar::I64);
  return {zero, greatest(zero, b.sub(count.greatest, b.integer(Scalar::I64, 1))), nullptr, count.isLoose};
}

Ranges::Range Ranges::sum(const Range& x, const Range& y) {
  return {b.add(x.least, y.least), b.add(x.greatest, y.greatest), x.base, x.isLoose || y.isLoose};
}

Ranges::Range Ranges::product(const Range& x, const Range& y) {
  if (y.least == y.greatest && y.least->integer() >= 0)
    return {b.mul(x.least, y.least), b.mul(x.greatest, y.least), nullptr, x.isLoose};
  Value* first = b.mul(x.least, y.least);
  Range range{first, first, nullptr, x.isLoose || y.isLoose};
  for (Value* corner : {b.mul(x.least, y.greatest), b.mul(x.greatest, y.least), b.mul(x.greatest, y.greatest)}) {
    range.least = least(range.least, corner);
    range.greatest = greatest(range.greatest, corner);
  }
  return range;
}

std::optional<Ranges::Range> Ranges::join(Value* first, Value* second) {
  const auto x = of(first), y = of(second);
  if (!x || !y || x->base != y->base) return std::nullopt;
  return Range{least(x->least, y->least), greatest(x->greatest, y->greatest), x->base, true};
}

std::optional<Ranges::Range> Ranges::ofAddress(const AddressOp* op) {
  const auto base = of(op->base());
  const auto bytes = [&](std::int64_t count) { return point(b.integer(Scalar::I64, count)); };
  if (!base || !op->is<Index, Field>()) return base;
  if (const Field* field = op->as<Field>()) return sum(*base, bytes(field->offset));
  const auto position = of(op->as<Index>()->position());
  return position ? std::optional(sum(*base, product(*position, bytes(op->as<Index>()->stride)))) : std::nullopt;
}

std::optional<Ranges::Range> Ranges::ofArithmetic(const Op* op) {
  const auto x = of(op->operands[0]);
  if (const Cast* cast = op->as<Cast>()) return cast->exact || cannotWrap(op->result()->type) ? x : std::nullopt;
  const auto y = op->is<BinaryOp>() && cannotWrap(op->result()->type) ? of(op->operands[1]) : std::nullopt;
  if (!x || !y) return std::nullopt;
  if (op->is<Add>()) return sum(*x, *y);
  if (op->is<Sub>()) return sum(*x, {b.neg(y->greatest), b.neg(y->least), nullptr, y->isLoose});
  if (op->is<Mul>()) return product(*x, *y);
  if (!op->is<Rem>()) return std::nullopt;
  Range rest = indicesBelow({nullptr, greatest(y->greatest, b.neg(y->least)), nullptr, true});
  rest.least = b.select(b.lt(x->least, rest.least), b.neg(rest.greatest), rest.least);
  return rest;
}

std::optional<Ranges::Range> Ranges::compute(Value* value) {
  if (value->type.isReal()) return std::nullopt;
  const Op* op = value->op;
  if (const AddressOp* address = value->definedBy<AddressOp>(); address && isInside(value, stage))
    return ofAddress(address);
  if (Value* known = before(value)) return point(known);
  if (value->type.isBool()) return Range{b.zero(Scalar::I64), b.integer(Scalar::I64, 1)};
  if (!op) {
    const For* loop = value->owner->parent->as<For>();
    const auto count = loop && loop->index() == value ? of(loop->count()) : std::nullopt;
    return count ? std::optional(indicesBelow(*count)) : std::nullopt;
  }
  if (const Select* choice = op->as<Select>()) return join(choice->ifTrue(), choice->ifFalse());
  if (op->is<If>()) {
    const auto k = llvm::find(op->results, value) - op->results.begin();
    return join(op->blocks[0]->yields[k], op->blocks[1]->yields[k]);
  }
  return op->is<BinaryOp, Cast>() ? ofArithmetic(op) : std::nullopt;
}

std::optional<Ranges::Range> Ranges::of(Value* value) {
  if (const auto known = found.find(value); known != found.end()) return known->second;
  const std::optional<Range> range = compute(value);
  return found[value] = range;
}

std::optional<Ranges::Range> Ranges::of(const Access& access) {
  std::optional<Range> range = of(access.pointer);
  const Range size = point(b.integer(Scalar::I64, access.type.size()));
  if (const std::optional<MatrixRef>& x = access.matrix)
    for (const auto& [length, stride] : {std::pair(x->rows, x->rowStep), {x->columns, x->columnStep}}) {
      const auto count = of(length), step = of(stride);
      if (!range || !count || !step) return std::nullopt;
      range = sum(*range, product(product(indicesBelow(*count), *step), size));
    }
  return range ? std::optional(sum(*range, indicesBelow(size))) : std::nullopt;
}

} // namespace sgc
