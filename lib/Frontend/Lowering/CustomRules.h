// Calls of functions that have custom rules.
#pragma once

#include "Frontend/Lowering/Calls.h"

namespace sgc {

Value* callWithRule(FunctionBuilder& b, const CallSite& call);

// A temporary of `ownedType(type)`.
Value* makeOwnedCopy(FunctionBuilder& b, Value* from, clang::QualType type);

} // namespace sgc
