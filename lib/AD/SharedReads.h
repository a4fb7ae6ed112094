// The adjoint of a read is an addition, so the blocks of a parallel loop would race where they read the same memory.
// A read that moves along with the blocks adds straight to the shadow, and blocks whose reads meet take turns. Any
// other adds to its thread's copy.
#pragma once

#include "Analysis/Activity.h"

namespace sgc {

class SharedReads {
public:
  using Read = std::pair<const Op*, const Value*>; // an op, and a pointer that it reads through

  // `canBeCopied` says whether the runtime can give each thread a copy of an object's shadow.
  SharedReads(Module& module, const PointsTo& pointsTo, const Activity& activity, const Stage* stage,
              llvm::function_ref<bool(const Object*)> canBeCopied);

  llvm::ArrayRef<Read> direct() const { return directReads; }
  // A read that can do neither, so that the blocks are reversed one after another. Null if there is none.
  const Op* obstacle() const { return unsafeRead; }
  // Puts in front of the stage what tells the runtime.
  void addSchedule(Diagnostics& diagnostics) const;

private:
  const Stage* stage;
  Block* schedule;
  std::vector<Read> directReads;
  const Op* unsafeRead = nullptr;
};

} // namespace sgc
