// Finds each place where a derivative would go somewhere that it cannot be followed.
#pragma once

#include "Analysis/Activity.h"
#include "IR/Diagnostics.h"

namespace sgc {

void checkForLostDerivatives(const PointsTo& pointsTo, const Activity& activity, Diagnostics& diagnostics);
// Whether unseen code could find a token through its arguments, and take it for a real address.
bool isGivenToken(const ExternalOp* op, const PointsTo& pointsTo);

} // namespace sgc
