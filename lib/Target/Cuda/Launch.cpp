#include "Target/Cuda/Launch.h"

namespace sgc {

DEFINE_OP(Launch, "launch");

std::vector<const Launch*> launchesIn(llvm::ArrayRef<Function*> functions) {
  std::vector<const Launch*> all;
  for (const Function* function : functions)
    walkEach<Launch>(function->body, [&](const Launch* op) { all.push_back(op); });
  return all;
}

bool launchesKernels(Function* root) {
  return root && anyReachableOp(root, [](const Op* op) { return op->is<Launch>(); });
}

} // namespace sgc
