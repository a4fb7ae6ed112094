#pragma once

#include "Ops/Ops.h"

namespace sgc {

// Whether a loop does nothing with the real that it carries at position k but add to it, in branches and inner loops
// too. Each iteration could then start from zero.
bool isOnlyAddedTo(const Loop* loop, unsigned k);

} // namespace sgc
