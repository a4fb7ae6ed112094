// The adjoint of a checkpointed loop. The forward loop saves nothing, and the runtime keeps a few of its states.
// For each run of steps, last first: restore the latest state before it, go plainly up to it, run it as an ordinary
// loop that saves, and reverse that.
#pragma once

#include "AD/Checkpoint/LoopState.h"

namespace sgc {

class Replay {
public:
  // Writes the plain copies of the step, before its adjoint changes it.
  Replay(Builder& b, Loop* loop, Value* count, const CheckpointPlanner::Plan& plan);
  // The analyses know the original step, so that moves into the reverse sweep, in front of its ordinary adjoint.
  void finish(For* adjoint, Reloading& reloading) const;

private:
  void copyStep(Loop* into, Value* index) const;
  void writePlainLoop(const CheckpointPlanner::Plan& plan);
  void writeCatchUp(Value* end);
  For* takeStep(Value* count) const;

  Builder& b;
  Loop* loop;
  Value* checkpoints = nullptr;
  Block* forward = nullptr; // what takes the loop's place, around `plain`
  Loop* plain = nullptr;
  While* runs = nullptr;
  For* catchUp = nullptr; // its results are the carried values at the start of a run
  Value* first = nullptr; // the step that a run starts with
};

} // namespace sgc
