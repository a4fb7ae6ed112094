// A call that is given only data stays native. These passes lower the others, wherever their source is.
#pragma once

#include "IR/Diagnostics.h"
#include "IR/Linkage.h"

namespace sgc {

// Replaces each native call that a derivative passes through with its definition, or with a branch for each target that
// it may have. Entry points may still share their callees.
bool linkCalls(Module& module, Function* entry, Definitions& definitions, Diagnostics& diagnostics);
// Makes it an error at run time if a derivative would go to a target that has no branch, or one that cannot be
// differentiated. No other entry may share the callees.
bool closeCalls(Module& module, Function* entry, Diagnostics& diagnostics);

} // namespace sgc
