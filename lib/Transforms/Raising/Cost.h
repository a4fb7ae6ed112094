// Whether a loop is better vectorised across its iterations, as a stage, or along its innermost loops.
#pragma once

#include "Analysis/Activity.h"
#include "Analysis/Estimator.h"

namespace sgc {

// By its form. The scratch arrays would be interleaved in a tile.
bool isFasterInTiles(Module& module, const Activity& activity, const For* loop,
                     llvm::ArrayRef<const Allocate*> scratch);
// Appends whether this run of it is long enough to pay for a stage, which clears and adds a copy of each gradient
// that it reads.
Value* buildIsLongEnough(Builder& b, const PointsTo& pointsTo, const Activity& activity, const For* loop,
                         llvm::ArrayRef<const Allocate*> scratch);

} // namespace sgc
