#pragma once

#include "IR/Diagnostics.h"

namespace sgc {

// Lets the vectors that never leave a body come from a pool, and not from the heap.
bool poolAllocations(Module& module, Function& function);
// Gives each stage that allows it a second body, which runs a tile of elements in SIMD lanes.
// The functions hold both passes of a derivative.
bool batchStages(Module& module, llvm::ArrayRef<Function*> functions, Diagnostics& diagnostics);
// Joins the gathers, and the scatter-adds, of adjacent reals, which then move as whole vectors. It runs after
// the last optimisation.
bool joinAdjacentAccesses(Module& module, Function& function);
// Lets the runtime keep a sparse copy of a shadow that elements index. It runs last.
bool locateSparseAdditions(Module& module, Function& function, Diagnostics& diagnostics);
// Removes the `seed` ops, which only batching needs.
bool removeSeeds(Module& module, Function& function);

} // namespace sgc
