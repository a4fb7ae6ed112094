// Keeps a solver from being differentiated, when `implicit` gives its result another derivative.
#pragma once

#include "Ops/Ops.h"

namespace sgc {

// If the call has a `solved` marker, stops the gradient of every real that cannot reach the result, and removes those.
bool detachSolvers(Module& module, Function* entry);

} // namespace sgc
