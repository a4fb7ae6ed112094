// The passes, in order.
#pragma once

#include "Emit/Emit.h"
#include "IR/Diagnostics.h"

namespace sgc {

// Gradients are the same with any of the optional passes off.
struct PipelineOptions {
  bool fuse = true, contract = true, batch = true;
  bool printIR = false; // after each step, to standard error
};

// Reports what cannot be differentiated in an entry point whose calls are inlined.
void checkEntry(Function* entry, Diagnostics& diagnostics);

// One for each entry point, or none after an error.
std::vector<CompiledEntry> runPipeline(Module& module, const Interface& interface, const PipelineOptions& options,
                                       Diagnostics& diagnostics);

} // namespace sgc
