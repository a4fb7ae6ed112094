// The special functions of a library, whose derivatives the runtime has formulas for.
#pragma once

#include "Ops/Rules.h"

namespace sgc {

// A derivative, of any order, of the function that gave `value` for these arguments. Of order zero, it is that value.
struct Special final : ElementwiseOp {
  DECLARE_OP;
  OPERAND(0, Real, value);
  OPERANDS(1, Any, arguments);
  llvm::StringRef formula;      // in <shardgrad/special/formulas.h>
  std::vector<std::int64_t> by; // the position of an argument for each differentiation, in ascending order
  ATTRIBUTES(formula, by);

  Value* timesPartial(Derivatives& rules, Value* d, unsigned position) const override;
  std::optional<Values> expand(Builder& b) const override;
};

} // namespace sgc
