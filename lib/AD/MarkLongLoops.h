#pragma once

#include "AD/ReverseOptions.h"
#include "Ops/Ops.h"

namespace sgc {

// Checkpoints the loops that would otherwise save a great deal, or with `isEager` all that can be. An unmarked loop
// stays as the alternative, unless the sizes are known. It only takes loops whose steps can run again with no record.
bool markLongLoops(Module& module, Function* entry, ReverseOptions options, bool isEager, Diagnostics& diagnostics);

} // namespace sgc
