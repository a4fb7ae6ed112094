// The memory that makes up the state of each loop marked SG_CHECKPOINT.
#pragma once

#include "AD/Reloading.h"
#include "AD/Shadows.h"
#include "Analysis/LoopMemory.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {

class CheckpointPlanner {
public:
  struct Plan {
    Value* budget;                     // of states; zero for about the square root of the steps
    llvm::SmallVector<unsigned> state; // the sites of its objects
    bool keepsJournal = false;
    bool savesRuns = true; // the runtime can tell how much a step saves, and so may save several at once
  };

  // Call after `recordEffects`, and before shadows are added.
  CheckpointPlanner(const PointsTo& pointsTo, const Activity& activity, Reloading& reloading, Diagnostics& diagnostics);

  const Plan* planFor(const Op* loop) const { return plans.contains(loop) ? &plans.find(loop)->second : nullptr; }
  // Moves the state to the runtime's replayable heap, where a step that runs again gets the same addresses and shadows.
  void moveStateToHeap(Module& module, const Shadows& shadows) const;

private:
  using Objects = llvm::SmallSetVector<const Object*, 8>;

  void addState(const Op* op, const Op* loop, const LoopMemory& memory, Objects& state);

  const PointsTo& pointsTo;
  Reloading& reloading;
  llvm::DenseMap<const Op*, Plan> plans;
  Objects restored;
  Objects containers; // that a step makes and leaves to the next
};

} // namespace sgc
