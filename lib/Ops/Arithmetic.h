// Operations on numbers. Folding.cpp has their identities.
#pragma once

#include "Ops/Rules.h"

namespace sgc {

// Both operands have one type, in a shift too.
struct BinaryOp : ElementwiseOp {
  OPERAND(0, Any, left);
  OPERAND(1, Any, right);
  bool isWellFormed() const override;
};

// Of integers, which have no derivatives.
struct IntegerOp : BinaryOp {
  bool isPassive() const final { return true; }
  Value* timesPartial(Derivatives& /*rules*/, Value* /*d*/, unsigned /*position*/) const final { return nullptr; }
};

struct Comparison : IntegerOp {
  bool isWellFormed() const final;
};

#define FOLDING_OP(Name, Base)                                                                                         \
  struct Name final : Base {                                                                                           \
    DECLARE_OP;                                                                                                        \
    Value* fold(Builder& b) const override;                                                                            \
  }
FOLDING_OP(And, IntegerOp);
FOLDING_OP(Or, IntegerOp);
FOLDING_OP(Xor, IntegerOp);
FOLDING_OP(Shl, IntegerOp);
FOLDING_OP(Shr, IntegerOp);
FOLDING_OP(Eq, Comparison);
FOLDING_OP(Ne, Comparison);
FOLDING_OP(Lt, Comparison);
FOLDING_OP(Le, Comparison);
#undef FOLDING_OP

struct Add final : BinaryOp {
  DECLARE_OP;
  Value* timesPartial(Derivatives& /*rules*/, Value* d, unsigned /*position*/) const override { return d; }
  Value* fold(Builder& b) const override;
};

struct Sub final : BinaryOp {
  DECLARE_OP;
  Value* timesPartial(Derivatives& rules, Value* d, unsigned position) const override;
  Value* fold(Builder& b) const override;
};

struct Product : BinaryOp {
  Value* timesPartial(Derivatives& rules, Value* d, unsigned position) const final;
};

struct Mul final : Product {
  DECLARE_OP;
  Value* fold(Builder& b) const override;
};

// A derivative times a partial: zero where either is.
struct MulOrZero final : Product {
  DECLARE_OP;
  bool keepsTrace = false; // of a zero partial, in the derivative: see AD/Limits.h
  ATTRIBUTES(keepsTrace);
  Value* fold(Builder& b) const override;
};

struct Div final : BinaryOp {
  DECLARE_OP;
  void declareEffects(Effects& e) const override;
  void forward(Tangents& t) override;
  Value* timesPartial(Derivatives& rules, Value* d, unsigned position) const override;
  Value* fold(Builder& b) const override;
};

struct Rem final : IntegerOp {
  DECLARE_OP;
  void declareEffects(Effects& e) const override;
  Value* fold(Builder& b) const override;
};

struct Neg final : ElementwiseOp {
  DECLARE_OP;
  OPERAND(0, Any, input);
  Value* timesPartial(Derivatives& rules, Value* d, unsigned position) const override;
  bool isWellFormed() const override { return Op::isWellFormed() && input()->type == result()->type; }
  Value* fold(Builder& b) const override;
};

struct Not final : PassiveOp {
  DECLARE_OP;
  OPERAND(0, Any, input);
  bool isWellFormed() const override { return Op::isWellFormed() && input()->type == result()->type; }
  Value* fold(Builder& b) const override;
};

struct Select final : ElementwiseOp {
  DECLARE_OP;
  OPERAND(0, Bool, condition);
  OPERAND(1, Any, ifTrue);
  OPERAND(2, Any, ifFalse);
  void forward(Tangents& t) override;
  Value* timesPartial(Derivatives& rules, Value* d, unsigned position) const override;
  bool isWellFormed() const override;
  Value* fold(Builder& b) const override;
};

struct Cast final : ElementwiseOp {
  DECLARE_OP;
  OPERAND(0, Any, input);
  bool exact = false; // the value fits
  ATTRIBUTES(exact);
  Value* timesPartial(Derivatives& rules, Value* d, unsigned position) const override;
  Value* fold(Builder& b) const override;
};

struct StopGradient final : PassiveOp {
  DECLARE_OP;
  OPERAND(0, Real, input);
  Value* fold(Builder& /*b*/) const override { return input()->isConstant() ? input() : nullptr; }
};

NAMED_ENUM(LimitRule, MarkSingular, KeepMark, FindTrace, LeaveTrace);

// `term`, or where the condition holds, what the rule makes of the derivative: see AD/Limits.h.
struct Limit final : ElementwiseOp {
  DECLARE_OP;
  OPERAND(0, Real, term);
  OPERAND(1, Bool, condition);
  OPERAND(2, Real, derivative);
  LimitRule rule = {};
  bool crossesStages = false; // so running this stage again cannot stand in for it
  ATTRIBUTES(rule, crossesStages);
  Value* timesPartial(Derivatives& rules, Value* d, unsigned position) const override;
};

inline bool usesLongDouble(const Op* op) {
  return llvm::any_of(llvm::concat<Value* const>(op->operands, op->results),
                      [](const Value* x) { return x->type == Scalar::F80; });
}

} // namespace sgc
