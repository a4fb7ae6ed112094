// Constant folding and identities. Only exact ones: no result changes, not even for NaN or the sign of zero.
#include "IR/Builder.h"

#include <cmath>

namespace sgc {
namespace {

Value* foldReals(Builder& b, Kind kind, Type type, double x, double y) {
  switch (kind) {
  case Kind::Add: return b.real(type, x + y);
  case Kind::Sub: return b.real(type, x - y);
  case Kind::Mul: return b.real(type, x * y);
  case Kind::Div: return b.real(type, x / y);
  case Kind::Eq: return b.integer(type, x == y ? 1 : 0);
  case Kind::Ne: return b.integer(type, x != y ? 1 : 0);
  case Kind::Lt: return b.integer(type, x < y ? 1 : 0);
  case Kind::Le: return b.integer(type, x <= y ? 1 : 0);
  default: return nullptr;
  }
}

std::optional<std::uint64_t> foldIntegers(Kind kind, bool isSigned, std::int64_t x, std::int64_t y) {
  const auto u = static_cast<std::uint64_t>(x), v = static_cast<std::uint64_t>(y);
  if ((kind == Kind::Div || kind == Kind::Rem) && (y == 0 || y == -1)) return std::nullopt;
  if ((kind == Kind::Shl || kind == Kind::Shr) && v >= 64) return std::nullopt;
  switch (kind) {
  case Kind::Add: return u + v;
  case Kind::Sub: return u - v;
  case Kind::Mul: return u * v;
  case Kind::Div: return isSigned ? x / y : u / v;
  case Kind::Rem: return isSigned ? x % y : u % v;
  case Kind::And: return u & v;
  case Kind::Or: return u | v;
  case Kind::Xor: return u ^ v;
  case Kind::Shl: return u << v;
  case Kind::Shr: return isSigned ? x >> v : u >> v;
  case Kind::Eq: return x == y;
  case Kind::Ne: return x != y;
  case Kind::Lt: return isSigned ? x < y : u < v;
  case Kind::Le: return isSigned ? x <= y : u <= v;
  default: return std::nullopt;
  }
}

Value* foldRealIdentity(Builder& b, Kind kind, Value* x, Value* y) {
  if (kind == Kind::MulOrZero) {
    if (x->real() == 0.0 || y->real() == 0.0) return b.zero(x->type);
    const auto isFinite = [](const Value* factor) { return factor->real() && std::isfinite(*factor->real()); };
    if (isFinite(x) || isFinite(y)) return b.mul(x, y);
  }
  if ((kind == Kind::Mul || kind == Kind::Div) && y->real() == 1.0) return x;
  if (kind == Kind::Mul && x->real() == 1.0) return y;
  if (kind == Kind::Mul && y->real() == -1.0) return b.neg(x);
  if (const Op* negated = y->definedBy(Kind::Neg); negated && kind == Kind::Add) return b.sub(x, negated->operands[0]);
  return nullptr;
}

Value* foldIntegerIdentity(Builder& b, Kind kind, Type type, Value* x, Value* y) {
  const bool commutes = kind == Kind::Add || kind == Kind::Mul || kind == Kind::And || kind == Kind::Or ||
                        kind == Kind::Eq || kind == Kind::Ne;
  if (commutes && x->integer()) std::swap(x, y);
  const auto constant = y->integer();
  const bool isZero = constant == 0, isOne = constant == 1, isUnsigned = !x->type.isSigned();
  const Op* sum = x->definedBy(Kind::Add);
  switch (kind) {
  case Kind::Add:
    if (constant && sum && sum->operands[1]->integer()) return b.add(sum->operands[0], b.add(sum->operands[1], y));
    return isZero ? x : nullptr;
  case Kind::Sub:
    if (x == y) return b.zero(type);
    if (sum && sum->operands[0] == y) return sum->operands[1];
    if (sum && sum->operands[1] == y) return sum->operands[0];
    return isZero ? x : nullptr;
  case Kind::Mul: return isZero ? y : isOne ? x : nullptr;
  case Kind::Div: return isOne ? x : nullptr;
  case Kind::And: return isZero ? y : x == y || (isOne && type.isBool()) ? x : nullptr;
  case Kind::Or: return isZero || x == y ? x : isOne && type.isBool() ? y : nullptr;
  case Kind::Eq: return x == y ? b.integer(type, 1) : nullptr;
  case Kind::Ne: return x == y ? b.zero(type) : isZero && x->type.isBool() ? x : nullptr;
  case Kind::Lt: return x == y || (isZero && isUnsigned) ? b.zero(type) : nullptr;
  case Kind::Le: return x == y ? b.integer(type, 1) : nullptr;
  default: return nullptr;
  }
}

// The positions of two pointers in one array, if that is what they are.
struct Positions {
  Value *first, *second;
  std::int64_t stride;
};

std::optional<Positions> positionsInOneArray(Builder& b, Value* p, Value* q) {
  const Op *left = p->definedBy(Kind::Index), *right = q->definedBy(Kind::Index);
  if (left && left->operands[0] == q) return Positions{left->operands[1], b.zero(Scalar::I64), left->imm};
  if (right && right->operands[0] == p) return Positions{b.zero(Scalar::I64), right->operands[1], right->imm};
  if (left && right && left->operands[0] == right->operands[0] && left->imm == right->imm)
    return Positions{left->operands[1], right->operands[1], left->imm};
  return std::nullopt;
}

bool isNeverNull(const Value* pointer) {
  const Op* op = pointer->op;
  if (!op || op->has(Flag::Nullable)) return false;
  return op->is(Kind::Field) || op->is(Kind::FunctionRef) || (op->effect() == Effect::Allocate && !op->is(Kind::Adopt));
}

Value* foldBinary(Builder& b, Kind kind, Type type, Value* x, Value* y) {
  if (const auto left = x->real(), right = y->real(); left && right && kind != Kind::MulOrZero)
    return foldReals(b, kind, type, *left, *right);
  if (x->type.isReal()) return foldRealIdentity(b, kind, x, y);
  if (const auto left = x->integer(), right = y->integer(); left && right) {
    const auto value = foldIntegers(kind, x->type.isSigned(), *left, *right);
    return value ? b.integer(type, static_cast<std::int64_t>(*value)) : nullptr;
  }
  if (x->type == Scalar::Ptr) {
    if (const auto at = positionsInOneArray(b, x, y)) return b.binary(kind, at->first, at->second);
    if ((kind == Kind::Eq || kind == Kind::Ne) && y->integer() && isNeverNull(x)) return b.boolean(kind == Kind::Ne);
  }
  return foldIntegerIdentity(b, kind, type, x, y);
}

Value* foldCast(Builder& b, Value* x, Type to) {
  if (x->type == to) return x;
  if (const auto value = x->integer(); value && !to.isPointer()) {
    if (to.isReal() && x->type.scalar == Scalar::U64) {
      const auto wide = static_cast<std::uint64_t>(*value);
      return b.real(to, to.scalar == Scalar::F32 ? static_cast<float>(wide) : static_cast<double>(wide));
    }
    return b.integer(to, *value);
  }
  if (const auto value = x->real()) {
    if (to.isReal()) return b.real(to, *value);
    if (to.isBool()) return b.integer(to, *value != 0 ? 1 : 0);
    if (std::abs(*value) < 0x1p62) return b.integer(to, static_cast<std::int64_t>(*value));
  }
  const Op* inner = x->definedBy(Kind::Cast);
  if (!inner) return nullptr;
  Value* source = inner->operands[0];
  if (source->type.isBool() && x->type.isInteger()) return b.cast(source, to.scalar);
  if (!source->type.isInteger() || !x->type.isInteger() || !to.isInteger()) return nullptr;
  const bool keepsValue = inner->has(Flag::Exact) || (x->type.size() > source->type.size() && !source->type.isSigned());
  return keepsValue || to.size() <= x->type.size() ? b.cast(source, to.scalar) : nullptr;
}

Value* foldSelect(Builder& b, Value* condition, Value* x, Value* y) {
  if (const auto known = condition->integer()) return *known != 0 ? x : y;
  if (x == y) return x;
  if (const Op* inverted = condition->definedBy(Kind::Not)) return b.select(inverted->operands[0], y, x);
  if (x->type == condition->type) {
    if (x == condition || x->integer() == 1) return b.binary(Kind::Or, condition, y);
    if (y == condition || y->integer() == 0) return b.binary(Kind::And, condition, x);
    if (x->integer() == 0) return b.binary(Kind::And, b.invert(condition), y);
  }
  // 0 < n ? n : 0, for an unsigned n
  const Op* less = condition->definedBy(Kind::Lt);
  if (less && less->operands[1] == x && !x->type.isSigned() && less->operands[0]->integer() == 0 && y->integer() == 0)
    return x;
  return nullptr;
}

Value* foldIndex(Builder& b, const Op& op) {
  Value *base = op.operands[0], *position = op.operands[1];
  if (position->integer() == 0 && base->type == op.result()->type) return base;
  const Op* inner = base->definedBy(Kind::Index);
  if (!inner || inner->imm != op.imm || op.flags != 0 || inner->flags != 0 || op.result()->type.lanes) return nullptr;
  return b.index(inner->operands[0], b.add(inner->operands[1], position), op.imm);
}

} // namespace

Value* Builder::fold(const Op& op) {
  if (op.operands.empty() || op.results.size() != 1) return nullptr;
  const Type type = op.result()->type;
  Value* x = op.operands[0];
  switch (op.kind) {
  case Kind::Neg:
    if (const auto value = x->real()) return real(type, -*value);
    if (x->integer()) return sub(zero(type), x);
    return x->definedBy(Kind::Neg) ? x->op->operands[0] : nullptr;
  case Kind::Not:
    if (const auto value = x->integer()) return integer(type, type.isBool() ? 1 - *value : ~*value);
    return x->definedBy(Kind::Not) ? x->op->operands[0] : nullptr;
  case Kind::Cast: return op.has(Flag::Exact) && !x->isConstant() ? nullptr : foldCast(*this, x, type);
  case Kind::Select: return foldSelect(*this, x, op.operands[1], op.operands[2]);
  case Kind::StopGradient: return x->isConstant() ? x : nullptr;
  case Kind::Splat: return x->isConstant() ? module.constant(type, x->op->imm) : nullptr;
  case Kind::Extract:
    if (x->isConstant()) return module.constant(type, x->op->imm);
    return x->definedBy(Kind::Splat) ? x->op->operands[0] : nullptr;
  case Kind::Math:
    if (op.text != "pow") return nullptr;
    if (op.operands[1]->real() == 1.0) return x;
    return op.operands[1]->real() == 2.0 ? mul(x, x) : nullptr;
  case Kind::Private: // a copy has the same offsets
    if (!(x->definedBy(Kind::Index) || x->definedBy(Kind::Field)) || x->op->flags != 0) return nullptr;
    if (Value* base = compute(Kind::Private, x->op->operands[0], x->op->operands[0]->type, op.imm);
        x->op->is(Kind::Index))
      return index(base, x->op->operands[1], x->op->imm);
    else return field(base, x->op->imm);
  case Kind::Index: return foldIndex(*this, op);
  case Kind::Field:
    if (const Op* inner = x->definedBy(Kind::Field); inner && op.flags == 0 && inner->flags == 0)
      return field(inner->operands[0], inner->imm + op.imm);
    return op.imm == 0 ? x : nullptr;
  case Kind::Distance:
    if (const auto at = positionsInOneArray(*this, x, op.operands[1]); at && at->stride == op.imm)
      return sub(at->first, at->second);
    if (x == op.operands[1] || (x->integer() && op.operands[1]->integer())) return zero(type);
    return nullptr;
  default:
    const bool isBinary = (op.kind >= Kind::Add && op.kind <= Kind::Le) || op.is(Kind::MulOrZero);
    return isBinary ? foldBinary(*this, op.kind, type, x, op.operands[1]) : nullptr;
  }
}

} // namespace sgc
