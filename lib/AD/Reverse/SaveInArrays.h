// Readies the innermost counted loops of a derivative for `splitLoops`.
#pragma once

#include "Ops/Ops.h"

namespace sgc {

// Such a loop saves each value in an array that is pushed once, in place of a push for each iteration. Call straight
// after `differentiate`, while each loop still has its adjoint beside it. Bodies that may be batched stay as they are.
void saveInArrays(Module& module, llvm::ArrayRef<Function*> functions);

} // namespace sgc
