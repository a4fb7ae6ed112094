// Runs a team's threads one after another, from each meeting to the next.
#pragma once

#include "Analysis/Aliasing.h"

namespace sgc {

// Appends loops over `size` threads that do what the region does in each. It takes the region's ops.
void spreadTeam(Builder& b, Block* region, Value* size, const Aliasing& aliasing);

} // namespace sgc
