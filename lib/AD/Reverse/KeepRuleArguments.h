// A custom rule copies its arguments for its pullback. What it cannot copy must still be there, unchanged.
#pragma once

#include "AD/Reloading.h"
#include "Analysis/Activity.h"

namespace sgc {

// Keeps the memory that each `require_unchanged` op names, or else makes it an error, here or at run time.
void keepRuleArguments(const PointsTo& pointsTo, const Activity& activity, Reloading& reloading, bool mayReadData,
                       Diagnostics& diagnostics);

} // namespace sgc
