#pragma once

#include "AD/ReverseOptions.h"
#include "Ops/Ops.h"

namespace sgc {

// Checkpoints the loops that would otherwise save a great deal, or with `isEager` all that can be. An unmarked loop
// stays as the alternative, unless the sizes are known. It only takes loops whose steps can run again with no record.
bool markLongLoops(Module& module, Function* entry, ReverseOptions options, bool isEager, Diagnostics& diagnostics);

// A sweep with many directions has no checkpoints. This has it give up in front of a loop that would save a great deal.
bool declineLongLoops(Module& module, Function* entry, ReverseOptions options);

} // namespace sgc
