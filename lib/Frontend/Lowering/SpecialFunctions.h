// The special functions of <cmath> and Boost.Math, and Boost's distributions. The library is called for the value, on
// numbers alone, and the derivatives come from the formula of the same name in <shardgrad/special/formulas.h>.
#pragma once

#include "Frontend/Lowering/Calls.h"

namespace sgc {

// The result, or null if the callee is not such a function.
Value* lowerSpecialFunction(FunctionBuilder& b, const CallSite& call);
// If this is a root finder's call of the user's function, refuses a derivative in its result.
void refuseInRootFinder(FunctionBuilder& b, const CallSite& call, Value* result);

} // namespace sgc
