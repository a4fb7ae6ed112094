// A small function's gradient as one function, which keeps in variables what would go on the tape.
#pragma once

#include "Ops/Ops.h"

namespace sgc {

// Has an entry point return its result, if it is small and gives one real. Returns whether it does.
bool returnResult(Module& module, Function* entry);
// Appends the reverse sweep of such a function, with a cotangent of 1. Returns false, with nothing changed, if a loop
// saves anything.
bool joinSweeps(Module& module, Function* forward, const Function* backward);

} // namespace sgc
