// What `simplify` does to a loop that is in no block. Each appends what it needs in front, and says whether it did
// anything.
#pragma once

#include "Ops/Ops.h"

namespace sgc {

// These two replace the loop.
bool makeCounted(Builder& b, While* loop);
bool unroll(Builder& b, Loop* loop);
// Makes room for all that the loop appends to a vector.
bool reserveBeforeLoop(Builder& b, For* loop);
// Replaces the values that it carries by a constant step with formulas in its index.
bool solveInductions(Builder& b, For* loop);

} // namespace sgc
