// The special functions of <cmath> and Boost.Math, and Boost's distributions. The library is called for the value, on
// numbers alone, and the derivatives come from the formula of the same name in <shardgrad/special/formulas.h>.
#pragma once

#include "Frontend/Lowering/Calls.h"

namespace sgc {

// The result, or null if the callee is not such a function.
Value* lowerSpecialFunction(FunctionBuilder& b, const CallSite& call);
// Precedes any call in the source, since Odeint's integrators go on to change their times.
void refuseTimesWithDerivatives(FunctionBuilder& b, const CallSite& call);
// Follows any call in the source, and gives its result. It mends the slopes of the callee's shortcuts,
// and refuses a derivative that a root finder would lose.
Value* guardAgainstShortcuts(FunctionBuilder& b, const CallSite& call, Value* result);

} // namespace sgc
