// The passes, in order.
#pragma once

#include "Driver/Passes.h"
#include "Target/Cpp/Files.h"

namespace sgc {

// One for each entry point, or none after an error.
std::vector<CompiledEntry> runPipeline(Module& module, const Interface& interface, Definitions& definitions,
                                       const PipelineOptions& options, Diagnostics& diagnostics);

} // namespace sgc
