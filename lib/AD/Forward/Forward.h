// Forward-mode differentiation of an entry point and all that it calls.
#pragma once

#include "IR/Diagnostics.h"

namespace sgc {

// Makes `entry` compute its result's tangent too, so give it a copy. After its own parameters it then takes a tangent
// for each differentiable one, and a place for the result's. The tangents count as differentiable, so the reverse sweep
// of this gives the gradient (by the tangents) and the Hessian times the tangents (by the parameters).
void addTangents(Module& module, Function* entry, Diagnostics& diagnostics);

// Settles each `forward_mode` op, which chooses between a function's body and its pushforward rule.
bool chooseMode(Module& module, Function& function, bool isForward);

} // namespace sgc
