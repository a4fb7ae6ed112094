// Which loops marked SG_CHECKPOINT can be run again, and the memory that makes up their state.
#pragma once

#include "AD/Reload.h"
#include "AD/Shadows.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {

class CheckpointPlanner {
public:
  struct Plan {
    Value* budget;                     // of states; zero for about the square root of the steps
    llvm::SmallVector<unsigned> state; // the sites of its objects
  };

  // Call before shadows are added. Warns of each marked loop that must save its steps after all.
  CheckpointPlanner(const PointsTo& pointsTo, const Activity& activity, Reloading& reloading, Diagnostics& diagnostics);

  const Plan* planFor(const Op* loop) const { return plans.contains(loop) ? &plans.find(loop)->second : nullptr; }
  // Moves the state to the runtime's replayable heap, where a step that runs again gets the same addresses and shadows.
  void moveStateToHeap(Module& module, const Shadows& shadows) const;

private:
  using Objects = llvm::SmallSetVector<const Object*, 8>;
  struct Obstacle {
    const Op* op = nullptr;
    llvm::StringRef reason = {};
  };

  Obstacle findState(const Op* loop, Objects& state) const;
  llvm::StringRef visit(const Op* op, const Op* loop, llvm::function_ref<bool(const Object*)> isOwn,
                        Objects& state) const;
  bool includeFreedTogether(Objects& state) const;

  const PointsTo& pointsTo;
  const Activity& activity;
  Reloading& reloading;
  llvm::DenseMap<const Op*, Plan> plans;
  Objects replayed;
};

// A call into the runtime's <shardgrad/ad/checkpoints.h>.
Op* callRuntime(Builder& b, const std::string& text, llvm::ArrayRef<Value*> operands,
                llvm::ArrayRef<Type> results = {});

} // namespace sgc
