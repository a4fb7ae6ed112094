// memcpy, memmove and memset between objects of one type become typed loops, which derivatives can follow.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

namespace sgc {

// Returns the destination, or null if the call is none of those.
Value* lowerMemoryFunction(FunctionBuilder& b, const clang::CallExpr* expression);

} // namespace sgc
