// Calls of MPI that can move reals, or wait for those.
#pragma once

#include "Frontend/Lowering/Calls.h"

namespace sgc {

// Returns the call's result, or null if it is no such call.
Value* lowerMessage(FunctionBuilder& b, const clang::CallExpr* expression, const CallSite& call);

} // namespace sgc
