#pragma once

#include "IR/Diagnostics.h"

namespace sgc {

// Gives each stage that allows it a second body, which runs a tile of elements in SIMD lanes.
bool batchStages(Module& module, Function& function, Diagnostics& diagnostics);
// Joins the gathers, and the scatter-adds, of adjacent reals, which then move as whole vectors. It runs last.
bool joinAdjacentAccesses(Module& module, Function& function);
// Removes the `seed` ops, which only batching needs.
bool removeSeeds(Module& module, Function& function);

} // namespace sgc
