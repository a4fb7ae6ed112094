#pragma once

#include "IR/IR.h"

#include <llvm/Support/Error.h>

namespace sgc {

// Checks that definitions dominate their uses, that links to parents hold, and that ops have the shapes in Ops.def.
llvm::Error verify(const Function& function);

} // namespace sgc
