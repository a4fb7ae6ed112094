#pragma once

#include "IR/IR.h"

namespace sgc {

// Whether a call may write to reals of the caller's, through its data or a global. A differentiable argument could be
// among those.
bool mayWriteCallersReals(Function* entry);

} // namespace sgc
