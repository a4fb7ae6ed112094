#include "Ops/Builder.h"

namespace sgc {

DEFINE_OP(Add, "add");
DEFINE_OP(Sub, "sub");
DEFINE_OP(Mul, "mul");
DEFINE_OP(MulOrZero, "mul_or_zero");
DEFINE_OP(Div, "div");
DEFINE_OP(Rem, "rem");
DEFINE_OP(Neg, "neg");
DEFINE_OP(And, "and");
DEFINE_OP(Or, "or");
DEFINE_OP(Xor, "xor");
DEFINE_OP(Not, "not");
DEFINE_OP(Shl, "shl");
DEFINE_OP(Shr, "shr");
DEFINE_OP(Eq, "eq");
DEFINE_OP(Ne, "ne");
DEFINE_OP(Lt, "lt");
DEFINE_OP(Le, "le");
DEFINE_OP(Select, "select");
DEFINE_OP(Cast, "cast");
DEFINE_OP(StopGradient, "stop_gradient");
DEFINE_OP(Limit, "limit");

namespace {

bool divisionMayTrap(const Value* divisor) { return divisor->type.isInteger() && divisor->integer().value_or(0) <= 0; }

// The one that the block computes already, if any.
Value* reciprocal(Builder& b, Value* x, const Block* block) {
  Value* one = b.real(x->type, 1);
  for (const Op* op : block->ops)
    if (const Div* div = op->as<Div>(); div && div->left() == one && div->right() == x) return div->result();
  return b.div(one, x);
}

} // namespace

bool BinaryOp::isWellFormed() const {
  return Op::isWellFormed() && left()->type == right()->type && left()->type == result()->type;
}

bool Comparison::isWellFormed() const {
  return Op::isWellFormed() && left()->type == right()->type && result()->type.isBool();
}

Value* Sub::timesPartial(Derivatives& rules, Value* d, unsigned position) const {
  return position == 0 ? d : rules.b.neg(d);
}

Value* Neg::timesPartial(Derivatives& rules, Value* d, unsigned /*position*/) const { return rules.b.neg(d); }

Value* Product::timesPartial(Derivatives& rules, Value* d, unsigned position) const {
  Value* other = position == 0 ? right() : left();
  return rules.checkLimit(rules.times(d, other), d, *this, position, other);
}

void Div::declareEffects(Effects& e) const { e.mayTrap = divisionMayTrap(right()); }

void Rem::declareEffects(Effects& e) const { e.mayTrap = divisionMayTrap(right()); }

// r = x / y  gives  dr = dx / y - dy / y * r.
Value* Div::timesPartial(Derivatives& rules, Value* d, unsigned position) const {
  Value* scaled = rules.times(d, reciprocal(rules.b, right(), parent));
  return position == 0 ? scaled : rules.checkLimit(rules.b.neg(rules.times(scaled, result())), d, *this, position);
}

// (dx - dy * r) / y scales once, where the sum of the partials would twice.
void Div::forward(Tangents& t) {
  if (!t.isNonZero(left()) || !t.isNonZero(right())) return ElementwiseOp::forward(t);
  Value* unscaled = t.b.sub(t.of(left()), t.b.binary<MulOrZero>(t.of(right()), result()));
  t.define(result(), t.checkLimit(timesPartial(t, unscaled, 0), t.of(right()), *this, 1));
}

bool Select::isWellFormed() const {
  return Op::isWellFormed() && ifTrue()->type == ifFalse()->type && ifTrue()->type == result()->type;
}

void Select::forward(Tangents& t) {
  if (t.isActive(result())) t.define(result(), t.b.select(condition(), t.of(ifTrue()), t.of(ifFalse())));
}

Value* Select::timesPartial(Derivatives& rules, Value* d, unsigned position) const {
  Value* zero = rules.b.zero(result()->type);
  return position == 1 ? rules.b.select(condition(), d, zero) : rules.b.select(condition(), zero, d);
}

Value* Cast::timesPartial(Derivatives& rules, Value* d, unsigned position) const {
  return rules.checkLimit(d, d, *this, position);
}

Value* Limit::timesPartial(Derivatives& rules, Value* d, unsigned position) const {
  return position == 0 ? d : rules.transposeLimit(d, *this);
}

} // namespace sgc
