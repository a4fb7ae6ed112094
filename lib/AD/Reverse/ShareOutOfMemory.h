// Lets every rank learn that one has no room left to save values. Within a body, an exception does that anyway.
#pragma once

#include "AD/Shadows.h"

namespace sgc {

// Whether the entry point is collective, and its replicated code saves the same amounts on every rank.
// Call before shadows are added.
bool savesInStep(const PointsTo& pointsTo, const Activity& activity);

// Has the ranks count what they save, so that they stop at the same points to check their room together.
void shareOutOfMemory(Module& module, const PointsTo& pointsTo, const Shadows& shadows);

} // namespace sgc
