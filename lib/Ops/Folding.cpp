// Constant folding and identities of arithmetic. Only exact ones: no result changes, not even for NaN or the sign of
// zero.
#include "Ops/Builder.h"
#include "Ops/Calls.h"

#include <cmath>

namespace sgc {
namespace {

bool hasConstants(const BinaryOp& op) { return op.left()->isConstant() && op.right()->isConstant(); }

enum class Sign : bool { Ignored, Matters };

// For constant operands.
template <Sign sign = Sign::Ignored> Value* evaluate(Builder& b, const BinaryOp& op, auto compute) {
  const Value *x = op.left(), *y = op.right();
  const Type type = op.result()->type;
  if (type.scalar == Scalar::F80) return nullptr; // a constant has only the bits of a double
  if constexpr (requires { compute(0.0, 0.0); })
    if (x->type.isReal()) {
      const double value = compute(*x->real(), *y->real());
      return type.isReal() ? b.real(type, value) : b.integer(type, value != 0 ? 1 : 0);
    }
  if (sign == Sign::Matters && x->type.isSigned()) return b.integer(type, compute(x->bits, y->bits));
  return b.integer(type, compute(static_cast<std::uint64_t>(x->bits), static_cast<std::uint64_t>(y->bits)));
}

// Of an op that commutes.
std::pair<Value*, Value*> withConstantLast(const BinaryOp& op) {
  return op.left()->integer() ? std::pair(op.right(), op.left()) : std::pair(op.left(), op.right());
}

bool cannotDivideBy(const Value* divisor) { return divisor->integer() == 0 || divisor->integer() == -1; }

bool canShift(const BinaryOp& op) { return hasConstants(op) && static_cast<std::uint64_t>(op.right()->bits) < 64; }

// Pointers into one array compare as their positions do.
template <class T> Value* foldComparison(Builder& b, const T& op, auto compare) {
  Value *x = op.left(), *y = op.right();
  if (hasConstants(op)) return evaluate<Sign::Matters>(b, op, compare);
  if (x->type.isReal()) return nullptr;
  if (const CodeAddress *first = x->definedBy<CodeAddress>(), *second = y->definedBy<CodeAddress>();
      first && second && (first->isToken() || second->isToken()))
    return b.integer(op.result()->type, compare(tokenNumber(first->identity), tokenNumber(second->identity)) ? 1 : 0);
  if (const auto at = x->type == Scalar::Ptr ? positionsInOneArray(b, x, y) : std::nullopt)
    return b.binary<T>(at->first, at->second);
  return x == y ? b.integer(op.result()->type, compare(0, 0) ? 1 : 0) : nullptr;
}

bool comparesObjectWithNull(const Comparison& op) {
  return op.left()->type == Scalar::Ptr && op.right()->integer() && isNeverNull(op.left());
}

// Whether it is a loop's index as an int, or a short formula in one. Such arithmetic cannot overflow.
bool isFromNarrowedIndex(const Value* value, int depth = 3) {
  if (value->type != Scalar::I32 || !value->op) return false;
  if (const Cast* cast = value->definedBy<Cast>()) {
    const Value* wide = resolved(cast->input());
    if (const Cast* signedIndex = wide->definedBy<Cast>()) wide = resolved(signedIndex->input());
    return cast->exact && wide->owner && wide->owner->parent && wide->owner->parent->is<For>();
  }
  return depth > 0 && value->op->is<Add, Sub, Mul>() &&
         llvm::any_of(value->op->operands, [&](Value* x) { return isFromNarrowedIndex(resolved(x), depth - 1); });
}

} // namespace

Value* Add::fold(Builder& b) const {
  if (hasConstants(*this)) return evaluate(b, *this, std::plus());
  if (result()->type.isReal()) {
    const Neg* negated = right()->definedBy<Neg>();
    return negated ? b.sub(left(), negated->input()) : nullptr;
  }
  const auto [x, y] = withConstantLast(*this);
  if (const Add* sum = x->definedBy<Add>(); sum && y->integer() && sum->right()->integer())
    return b.add(sum->left(), b.add(sum->right(), y));
  return y->integer() == 0 ? x : nullptr;
}

Value* Sub::fold(Builder& b) const {
  if (hasConstants(*this)) return evaluate(b, *this, std::minus());
  if (result()->type.isReal()) return nullptr;
  if (left() == right()) return b.zero(result()->type);
  if (const Add* sum = left()->definedBy<Add>()) {
    if (sum->left() == right()) return sum->right();
    if (sum->right() == right()) return sum->left();
  }
  return right()->integer() == 0 ? left() : nullptr;
}

Value* Mul::fold(Builder& b) const {
  if (hasConstants(*this)) return evaluate(b, *this, std::multiplies());
  if (right()->real() == 1.0) return left();
  if (left()->real() == 1.0) return right();
  if (right()->real() == -1.0) return b.neg(left());
  const auto [x, y] = withConstantLast(*this);
  return y->integer() == 0 ? y : y->integer() == 1 ? x : nullptr;
}

Value* MulOrZero::fold(Builder& b) const {
  if (left()->real() == 0.0 || right()->real() == 0.0) return b.zero(left()->type);
  const auto isFinite = [](const Value* factor) { return factor->real() && std::isfinite(*factor->real()); };
  return llvm::any_of(operands, isFinite) ? b.mul(left(), right()) : nullptr;
}

Value* Div::fold(Builder& b) const {
  if (hasConstants(*this)) return cannotDivideBy(right()) ? nullptr : evaluate<Sign::Matters>(b, *this, std::divides());
  return right()->real() == 1.0 || right()->integer() == 1 ? left() : nullptr;
}

Value* Rem::fold(Builder& b) const {
  return hasConstants(*this) && !cannotDivideBy(right()) ? evaluate<Sign::Matters>(b, *this, std::modulus()) : nullptr;
}

Value* And::fold(Builder& b) const {
  if (hasConstants(*this)) return evaluate(b, *this, std::bit_and());
  const auto [x, y] = withConstantLast(*this);
  if (y->integer() == 0) return y;
  return x == y || (y->integer() == 1 && y->type.isBool()) ? x : nullptr;
}

Value* Or::fold(Builder& b) const {
  if (hasConstants(*this)) return evaluate(b, *this, std::bit_or());
  const auto [x, y] = withConstantLast(*this);
  if (y->integer() == 0 || x == y) return x;
  return y->integer() == 1 && y->type.isBool() ? y : nullptr;
}

Value* Xor::fold(Builder& b) const { return hasConstants(*this) ? evaluate(b, *this, std::bit_xor()) : nullptr; }

Value* Shl::fold(Builder& b) const {
  return canShift(*this) ? evaluate(b, *this, [](std::integral auto x, auto y) { return x << y; }) : nullptr;
}

Value* Shr::fold(Builder& b) const {
  const auto shift = [](std::integral auto x, auto y) { return x >> y; };
  return canShift(*this) ? evaluate<Sign::Matters>(b, *this, shift) : nullptr;
}

Value* Eq::fold(Builder& b) const {
  if (Value* known = foldComparison(b, *this, std::equal_to())) return known;
  return comparesObjectWithNull(*this) ? b.boolean(false) : nullptr;
}

Value* Ne::fold(Builder& b) const {
  if (Value* known = foldComparison(b, *this, std::not_equal_to())) return known;
  if (comparesObjectWithNull(*this)) return b.boolean(true);
  const auto [x, y] = withConstantLast(*this);
  return y->integer() == 0 && x->type.isBool() ? x : nullptr;
}

Value* Lt::fold(Builder& b) const {
  if (Value* known = foldComparison(b, *this, std::less())) return known;
  return right()->integer() == 0 && !left()->type.isSigned() ? b.zero(result()->type) : nullptr;
}

Value* Le::fold(Builder& b) const { return foldComparison(b, *this, std::less_equal()); }

Value* Neg::fold(Builder& b) const {
  if (const auto value = input()->real()) return b.real(result()->type, -*value);
  if (input()->integer()) return b.sub(b.zero(result()->type), input());
  const Neg* inner = input()->definedBy<Neg>();
  return inner ? inner->input() : nullptr;
}

Value* Not::fold(Builder& b) const {
  if (const auto value = input()->integer())
    return b.integer(input()->type, input()->type.isBool() ? 1 - *value : ~*value);
  const Not* inner = input()->definedBy<Not>();
  return inner ? inner->input() : nullptr;
}

Value* Cast::fold(Builder& b) const {
  Value* x = input();
  const Type to = result()->type;
  if (exact && !x->isConstant()) return nullptr;
  if (x->type == to) return x;
  if (const auto value = x->integer(); value && !to.isPointer()) {
    if (to.scalar == Scalar::F80 && !llvm::isUInt<53>(*value)) return nullptr;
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
  // The C++ compiler cannot know that a narrowed index fits, and would gather and scatter what lies in line.
  if (const BinaryOp* op = x->definedBy<BinaryOp>(); op && to == Scalar::I64 && isFromNarrowedIndex(x))
    return b.binaryLike(op, b.cast(op->left(), to.scalar), b.cast(op->right(), to.scalar));
  const Cast* inner = x->definedBy<Cast>();
  if (!inner) return nullptr;
  Value* source = inner->input();
  if (source->type.isBool() && x->type.isInteger()) return b.cast(source, to.scalar);
  if (!source->type.isInteger() || !x->type.isInteger() || !to.isInteger()) return nullptr;
  const bool keepsValue = inner->exact || (x->type.size() > source->type.size() && !source->type.isSigned());
  return keepsValue || to.size() <= x->type.size() ? b.cast(source, to.scalar) : nullptr;
}

Value* Select::fold(Builder& b) const {
  Value *x = ifTrue(), *y = ifFalse();
  if (const auto known = condition()->integer()) return *known != 0 ? x : y;
  if (x == y) return x;
  if (const Not* inverted = condition()->definedBy<Not>()) return b.select(inverted->input(), y, x);
  if (x->type == condition()->type) {
    if (x == condition() || x->integer() == 1) return b.either(condition(), y);
    if (y == condition() || y->integer() == 0) return b.both(condition(), x);
    if (x->integer() == 0) return b.both(b.invert(condition()), y);
  }
  // 0 < n ? n : 0, for an unsigned n
  const Lt* less = condition()->definedBy<Lt>();
  if (less && less->right() == x && !x->type.isSigned() && less->left()->integer() == 0 && y->integer() == 0) return x;
  return nullptr;
}

} // namespace sgc
