#pragma once

#include "Analysis/PointsTo.h"

namespace sgc {

// A loop with fewer steps gains nothing from a checkpoint.
constexpr double fewestSteps = 16;
// In bytes, of a counted loop that is left with no checkpoint.
constexpr double largestTape = 128e6;

// The outermost loops that may be long, or with `isEager` all, whose steps can run again.
std::vector<Loop*> findCandidates(const Block* block, bool isEager);

// Whether a state between two steps could hold all that the next one needs.
bool canBeCutIntoSteps(const PointsTo& pointsTo, const Loop* loop);

} // namespace sgc
