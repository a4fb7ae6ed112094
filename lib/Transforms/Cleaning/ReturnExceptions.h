// Within a try block, an exception is an early exit like any other, and so has an adjoint.
#pragma once

#include "IR/Diagnostics.h"
#include "Ops/Ops.h"

namespace sgc {

class ExceptionReturner {
public:
  ExceptionReturner(Module& module, Diagnostics& diagnostics) : module(module), diagnostics(diagnostics) {}

  // A copy that takes one more pointer. In place of throwing, it stores the exception there, runs the destructors that
  // its guards would have, and returns.
  Function* versionOf(Function* function);

private:
  Module& module;
  Diagnostics& diagnostics;
  llvm::DenseMap<const Function*, Function*> versions;
};

} // namespace sgc
