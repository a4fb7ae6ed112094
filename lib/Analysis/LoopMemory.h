// Which memory an iteration of a loop can find when it starts, or leave for later.
#pragma once

#include "Analysis/BodyContents.h"

namespace sgc {

class LoopMemory {
public:
  LoopMemory(const PointsTo& pointsTo, const Op* loop);

  const BodyContents& contents() const { return body; }
  // Whether the object may exist between two iterations. The rest are made and ended within one, or never reached.
  bool outlivesIteration(const Object* object) const { return surviving.contains(object); }
  // A container that an iteration makes and leaves for later, and whose elements point to memory for which `test`
  // holds.
  const Op* survivingNestedContainer(llvm::function_ref<bool(const Object*)> test) const;

private:
  void reach(const Object* object);

  const PointsTo& pointsTo;
  BodyContents body;
  llvm::DenseSet<const Object*> surviving;
};

} // namespace sgc
