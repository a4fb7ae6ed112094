// Whole functions. Every variable starts in memory, and early exits become flags.
#pragma once

#include "Frontend/Lowering/Unit.h"

namespace sgc {

// Each fills in the body of `function`.
std::vector<Obstacle> lowerFunction(Unit& unit, Function* function, const clang::FunctionDecl* callee);
void lowerAsNativeCall(Unit& unit, Function* function, const clang::FunctionDecl* callee,
                       llvm::ArrayRef<Obstacle> causes);

// The function that destroys its argument, for a guard to call.
void lowerDestruction(Unit& unit, Function* function, clang::QualType type);

} // namespace sgc
