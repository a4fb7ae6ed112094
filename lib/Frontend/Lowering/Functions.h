// Whole functions. Every variable starts in memory, and early exits become flags.
#pragma once

#include "Frontend/Lowering/Unit.h"

namespace sgc {

// Each fills in the body of `function`.
Findings lowerFunction(Unit& unit, Function* function, const clang::FunctionDecl* callee,
                       std::optional<DynamicType> base);
// With no causes, the call may still be lowered on demand.
void lowerAsNativeCall(Unit& unit, Function* function, const clang::FunctionDecl* callee,
                       llvm::ArrayRef<Obstacle> causes);

} // namespace sgc
