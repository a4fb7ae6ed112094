// Where a zero must not cancel an infinite partial: both come from one point, as in exp(log(w)) or sqrt(w) * sqrt(w)
// at w = 0. The slope there is a limit that the chain rule cannot find, so it is made NaN.
//
// A singular op, such as log, has an infinite partial at some finite argument. A flat op has a zero partial, and an
// operand that a singular op may reach. `limit` ops at the two pass word to each other within the derivative itself:
// <shardgrad/ad/limits.h> says how. A function with no flat op gets none.
#pragma once

#include "Analysis/Activity.h"
#include "Ops/Ops.h"

namespace sgc {

class Limits {
public:
  enum Mode : std::uint8_t { Forward, Reverse };

  // Call before shadows are added.
  Limits(const PointsTo& pointsTo, const Activity& activity, Mode mode);

  // `d` times a partial derivative.
  Value* product(Builder& b, Value* d, Value* partial) const;
  // `term` is `d` times the partial of `op` by an operand. `partial` is that of a `math` op.
  Value* correct(Builder& b, Value* term, Value* d, const Op* op, unsigned position, Value* partial) const;
  // The cotangent of a `limit` op's last operand.
  Value* transpose(Builder& b, Value* d, const Limit* limit) const;

private:
  // Why an operand's partial may be a zero that must not cancel.
  struct Flat {
    bool atInfinity = false, atZero = false;
    bool fromOutsideStage = false; // the singular op may be outside the stage that holds this one
  };
  using Operand = std::pair<const Op*, unsigned>;

  Value* correctIfSingular(Builder& b, Value* term, Value* d, const Op* op, unsigned position, Value* partial) const;
  Value* limit(Builder& b, LimitRule rule, Value* term, Value* condition, Value* d, bool crossesStages) const;

  Mode mode;
  llvm::DenseMap<Operand, Flat> flats;
  bool hasFlatOp = false;
};

} // namespace sgc
