// Appends, in front of a loop, a rough forecast of what it will do. Only speed may depend on one.
#pragma once

#include "Analysis/Precomputer.h"

namespace sgc {

// Each forecast is an f64, which is a constant if the sizes are.
class Estimator {
public:
  // For a count that nothing tells.
  static constexpr double guessedCount = 16;
  bool hasGuessed = false;

  explicit Estimator(Precomputer& before) : b(before.b), before(before) {}

  Value* number(double value) { return b.real(Scalar::F64, value); }
  // Its mean over the loops around it.
  Value* count(Value* integer);
  Value* iterations(const Op* loop);
  // Of one run of the op, with all that it holds. `weight` may give null for zero.
  using Weight = llvm::function_ref<Value*(const Op*)>;
  Value* total(const Op* op, Weight weight);
  Value* perRun(const Block* block, Weight weight);

private:
  Value* guess() { return hasGuessed = true, number(guessedCount); }
  Value* mean(Value* integer);
  Value* meanOfOp(const Op* op);

  Builder& b;
  Precomputer& before;
  llvm::DenseMap<const Value*, Value*> means;
};

} // namespace sgc
