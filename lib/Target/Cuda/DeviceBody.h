// A copy of a stage's body, with nothing left in it that only the host needs.
#pragma once

#include "Ops/Ops.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

struct KernelObstacle {
  const Op* op = nullptr;
  std::string reason = {};

  explicit operator bool() const { return op != nullptr; }
};

class DeviceBody {
public:
  Stage* const original;
  // Holds `stage`. In front of that is what the host computes for it.
  Block* const host;
  Stage* const stage;
  // The roots of the pointers that it may add through to replicated memory.
  llvm::DenseSet<const Value*> summedRoots;

  DeviceBody(Module& module, Stage* original);

  // Inlines its calls, and gives up wherever it would throw.
  KernelObstacle simplify();
  // Leaves to the host whatever is the same for all elements, and cannot fail.
  void hoistInvariants();
  // Runs `fill` with a builder that appends to the host's part.
  void onHost(llvm::function_ref<void(Builder&)> fill) const;

  Block* block() const { return stage->body(); }
  bool isOutside(const Value* value) const { return !isInside(value, stage); }

private:
  KernelObstacle inlineCalls();
  void giveUpInPlaceOfThrows(Block* within);
  void replace(Op* op);

  Builder b;
};

void bailIf(Builder& b, Value* condition);

} // namespace sgc
