// What the forward sweep leaves on the tape.
#pragma once

#include "Analysis/Estimator.h"

namespace sgc {

// Appends a forecast of what one run of a loop leaves there.
Value* buildSavedBytes(Estimator& estimate, Builder& b, const Op* loop);
// Leaves a remark at each place that saves something. `title` names the generated functions that run these sweeps.
void reportSavedBytes(Module& module, llvm::ArrayRef<Function*> sweeps, llvm::StringRef title,
                      Diagnostics& diagnostics);

} // namespace sgc
