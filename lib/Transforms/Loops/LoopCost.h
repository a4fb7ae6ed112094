// What the passes that choose an axis to vectorise assume about ops and loops.
#pragma once

#include "Ops/Ops.h"

namespace sgc {

// In scalar multiplications, without what the op holds.
double costOf(const Op* op);
// A count as it is, or a guess.
double likelyCount(const Value* count);
// How often an op runs its blocks.
double likelyRuns(const Op* op);
// The cost of one run of the block, from constants and guesses alone.
double likelyWork(const Block* block);
// Whether it will be a `contract` op, which is about as fast in a tile as out of one.
bool isProductLoop(const Op* op);
// Whether it is a loop that is likely to be long, and to be vectorised along its own index.
bool isVectorLoop(Module& module, const Op* op);

} // namespace sgc
