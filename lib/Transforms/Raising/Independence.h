// Whether the iterations of a loop could run in any order, and more than once, as the elements of a stage do.
#pragma once

#include "Analysis/Activity.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {

struct Independence {
  // What stands in the way, if anything is sure to.
  const Op* obstacle = nullptr;
  llvm::StringRef reason = {};

  Value* holds = nullptr;                           // or else the condition at run time
  llvm::SmallSetVector<const Allocate*, 4> scratch; // the arrays of which each iteration needs its own
};

// It takes the pointer analysis of the whole call and that of the function. The code is for just before the loop.
Independence buildIndependence(Builder& b, const PointsTo& wholeCall, const PointsTo& inFunction, const For* loop);

} // namespace sgc
