// A gradient as one function, which keeps in ordinary memory what would go on the tape.
#pragma once

#include "Ops/Ops.h"

namespace sgc {

// Has an entry point return its result, if it is small and gives one real. Returns whether it does.
bool returnResult(Module& module, Function* entry);
// Whether joining would take more than variables.
bool savesInLoops(const Function* forward);
// Appends the reverse sweep of a function that returns a real, with a cotangent of 1. Returns false, with nothing
// changed, if that sweep needs the runtime.
bool joinSweeps(Module& module, Function* forward, const Function* backward);

} // namespace sgc
