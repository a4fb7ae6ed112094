// Whether a loop that the program calls parallel can stay so, and the means to run it on threads.
#pragma once

#include "Analysis/PointsTo.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

struct Threading {
  // What stands in the way, if anything does.
  const Op* obstacle = nullptr;
  llvm::StringRef reason = {};

  llvm::DenseSet<const Op*> sharedAdditions = {}; // the writes that add to what other iterations add to
};

Threading findThreading(const PointsTo& wholeCall, const For* loop);
// What a write adds to its place, if that is all that it does. Otherwise null.
Value* termAddedBy(const Op* write);

// Appends, for just before the loop, how many threads it has work for. With `isEager`, any work is enough.
Value* buildShares(Builder& b, const For* loop, bool isEager);

} // namespace sgc
