// Inlines calls from the leaves up, under a budget, and optimises each function on the way.
#pragma once

#include "Transforms/Cleaning/ReturnExceptions.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

class Inliner {
public:
  Inliner(Module& module, Diagnostics& diagnostics) : module(module), diagnostics(diagnostics), catcher(module) {}

  // Does nothing for a function that it has seen.
  void finish(Function* function);
  // For a function that has changed since.
  void finishAgain(Function* function);
  // For a function that another inliner has finished.
  void accept(Function* function);
  void leaveAsCall(const Op* call) { declined.insert(call); }

private:
  struct Summary {
    bool isFinished = false, isRecursive = false, mustBeInlined = false;
    std::size_t size = 0;
  };

  bool shouldInline(const Call* call, const Function* caller, std::size_t callerSize);
  bool inlineWithin(Function* function);
  void replaceInvokes(Function* function);

  Module& module;
  Diagnostics& diagnostics;
  ExceptionReturner catcher;
  llvm::DenseMap<const Function*, Summary> summaries;
  llvm::DenseSet<const Op*> declined;
  bool hasGivenUp = false;
};

} // namespace sgc
