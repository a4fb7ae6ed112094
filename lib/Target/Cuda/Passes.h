// The passes that let stages run on a GPU. They come after differentiation, and leave each stage its plain body too.
#pragma once

#include "IR/Diagnostics.h"
#include "Ops/Ops.h"

namespace sgc {

// Gives each stage over elements a kernel, unless its body needs the host.
bool makeKernels(Module& module, llvm::ArrayRef<Function*> functions, Diagnostics& diagnostics);
// Has the host's code tell the runtime of the memory that those kernels may reach.
bool noteMemory(Module& module, llvm::ArrayRef<Function*> functions);

} // namespace sgc
