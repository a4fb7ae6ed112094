// The <cmath> functions. Math.def has a row for each.
#pragma once

#include "Ops/Rules.h"

namespace sgc {

enum class MathFunction : std::uint8_t {
#define MATH(name, ...) name,
#include "Ops/Math.def"
};

constexpr llvm::StringRef namesOf(MathFunction /*function*/) {
  return
#define MATH(name, ...) #name ", "
#include "Ops/Math.def"
      ;
}

// How a function behaves in its first argument.
enum class MathShape : std::uint8_t {
  Smooth,
  Root,            // its slope may be infinite where it is finite
  Pole,            // it is infinite at some finite argument
  PiecewiseLinear, // so a zero partial holds all around a point
  Step,            // its slope is zero wherever it has one
};

struct Math final : ElementwiseOp {
  DECLARE_OP;
  OPERANDS(0, Real, arguments);
  MathFunction function = {};
  ATTRIBUTES(function);

  bool isAnyOf(std::initializer_list<MathFunction> functions) const { return llvm::is_contained(functions, function); }
  MathShape shape() const;

  Value* timesPartial(Derivatives& rules, Value* d, unsigned position) const override;
  bool isPassive() const override { return shape() == MathShape::Step; }
  bool isWellFormed() const override;
  Value* fold(Builder& b) const override;
};

} // namespace sgc
