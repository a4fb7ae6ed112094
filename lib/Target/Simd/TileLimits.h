// A tile takes the memory of all its elements at once, and loops for as long as the longest. Where that costs more than
// it gains, the plain body runs them.
#pragma once

#include "Ops/Ops.h"

namespace sgc {

// Whether the body's arrays of constant size already show that.
bool isTooLargeForTiles(Module& module, const Stage* stage, int vectors);
// Whether it only does a little arithmetic between the elements that it reads and those that it writes.
bool isTooLightForTiles(const Stage* stage);
// Has the tile check as it goes.
void addTileChecks(Module& module, const Stage* stage);

} // namespace sgc
