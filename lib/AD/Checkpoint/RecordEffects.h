// Makes the steps of checkpointed loops safe to run again. What has an effect runs only the first time, and what is
// read from outside the loop goes through the runtime's journal.
#pragma once

#include "AD/ReverseOptions.h"
#include "Ops/Ops.h"

namespace sgc {

// The loops that are marked SG_CHECKPOINT, each with its marker.
std::vector<std::pair<const Op*, Checkpoint*>> markedLoops(llvm::ArrayRef<Function*> functions);

// Whether the op is one that `recordEffects` made run only the first time.
bool runsOnlyOnce(const Op* op);

// Reports an error for a loop that cannot be made so. If only a pullback that outlives the caller's data cannot run it
// again, or if it works on a body's result, the loop loses its mark with a warning.
void recordEffects(Module& module, Function* entry, ReverseOptions options, Diagnostics& diagnostics);

} // namespace sgc
