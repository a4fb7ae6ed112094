// Within a try block, an exception is an early exit like any other, and so has an adjoint.
#pragma once

#include "Ops/Ops.h"

namespace sgc {

class ExceptionReturner {
public:
  explicit ExceptionReturner(Module& module) : module(module) {}

  // A copy that takes one more pointer. In place of throwing, it stores the exception there, runs the destructors that
  // its guards would have, and returns.
  Function* versionOf(Function* function);

private:
  Module& module;

  llvm::DenseMap<const Function*, Function*> versions;
};

} // namespace sgc
