// The passes, in order.
#pragma once

#include "Driver/Passes.h"
#include "Emit/Emit.h"

namespace sgc {

// One for each entry point, or none after an error.
std::vector<CompiledEntry> runPipeline(Module& module, const Interface& interface, const PipelineOptions& options,
                                       Diagnostics& diagnostics);

} // namespace sgc
