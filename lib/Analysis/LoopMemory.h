// Which memory a pass of a loop can find when it starts, or leave for later.
#pragma once

#include "Analysis/Placement.h"

namespace sgc {

class LoopMemory {
public:
  LoopMemory(const PointsTo& pointsTo, const Op* loop);

  const BodyContents& contents() const { return body; }
  // Whether the object may exist between two passes. The rest are made and ended within one, or never reached.
  bool outlivesPass(const Object* object) const { return lasting.contains(object); }
  // A container that a pass makes and leaves for later, and whose elements point to memory for which `test` holds.
  const Op* lastingNestedContainer(llvm::function_ref<bool(const Object*)> test) const;

private:
  void reach(const Object* object);

  const PointsTo& pointsTo;
  BodyContents body;
  llvm::DenseSet<const Object*> lasting;
};

} // namespace sgc
