// Calls of functions that have custom rules.
#pragma once

#include "Frontend/Lowering/Calls.h"

namespace sgc {

Value* callWithRule(FunctionBuilder& b, const CallSite& call);

} // namespace sgc
