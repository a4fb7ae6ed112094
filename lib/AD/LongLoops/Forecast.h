// Code in front of a loop that foresees what it will save. Only the reverse pass knows that, so it is tried on a copy.
#pragma once

#include "AD/ReverseOptions.h"
#include "Analysis/PointsTo.h"
#include "Ops/Builder.h"

namespace sgc {

// A copy of a function, turned into its forward sweep.
class Trial {
public:
  Diagnostics diagnostics;
  Function* forward;

  Trial(Module& module, Function* entry, ReverseOptions options);

  Value* originalOf(const Value* value) const { return originals.lookup(value); }
  const Op* copyOf(const Loop* loop) const { return loops.lookup(loop); }

private:
  llvm::DenseMap<const Value*, Value*> originals;
  llvm::DenseMap<const Op*, const Op*> loops;
};

// Whether to checkpoint a counted loop.
Value* buildIsWorthIt(Builder& b, const PointsTo& pointsTo, const Loop* loop, const Trial& trial);

// How many steps of a loop with no count run before it is checkpointed. Zero is for a loop that never should be.
Value* buildPlainSteps(Builder& b, const PointsTo& pointsTo, const Loop* loop, const Trial& trial);

// Whether a sweep with many directions would save too much.
Value* buildIsTooLongForDirections(Builder& b, const PointsTo& pointsTo, const Loop* loop, const Trial& trial);

} // namespace sgc
