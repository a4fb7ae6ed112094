// Ends tangents with their values, so that forward mode takes no more memory for a longer loop.
#pragma once

#include "AD/Shadows.h"

namespace sgc {

// The tangents of heap memory are freed with it, and those of a container that outlives an iteration last as long as it
// does. Call once the shadows are there, and before the tangents are computed.
void tieTangentsToValues(Module& module, const PointsTo& pointsTo, const Shadows& shadows);

// Has each iteration of a loop take back what it put on the tape, unless a later one needs that. Only for code that has
// no reverse sweep.
void rewindEachIteration(Function* entry);
// The same in front of a reverse sweep, for the loops of distributed operations that touch no derivative.
bool rewindPassiveLoops(Function* entry);

} // namespace sgc
