// Whether each iteration of a loop could have an array of its own, in place of one that they all overwrite.
#pragma once

#include "Analysis/PointsTo.h"

namespace sgc {

// Appends the condition under which all that is read of the array, in the loop or after it, was written since the
// iteration or the loop ended. `pointsTo` is that of the function. The code is for just before the loop.
Value* buildIsScratch(Builder& b, const PointsTo& pointsTo, const For* loop, const Allocate* array);

} // namespace sgc
