// Makes the sweeps of an entry point carry many directions at once, for a Jacobian or a Hessian. The forward sweep then
// also takes how many, and the runtime's `Directions`, which it shows the result's shadow to.
#pragma once

#include "Ops/Ops.h"

namespace sgc {

// Each takes the forward sweep, and then any reverse one. If it cannot be done, it says why in a remark, and returns
// false. The sweeps are then of no use.

// After `forward`, and for a Hessian after `reverse` too.
bool widenTangents(Module& module, llvm::ArrayRef<Function*> sweeps, Diagnostics& diagnostics);
// After `reverse` alone.
bool widenCotangents(Module& module, llvm::ArrayRef<Function*> sweeps, Diagnostics& diagnostics);

} // namespace sgc
