// Writes the adjoint of a block: its ops in reverse, each passing its results' cotangents to its operands.
// Cotangents of SSA values are SSA values, and those of memory are in its shadow.
#pragma once

#include "AD/Checkpoints.h"
#include "AD/Limits.h"
#include "AD/Saving.h"
#include "AD/Stages.h"
#include "Transforms/ContractLoops.h"

#include <llvm/ADT/MapVector.h>

namespace sgc {

class AdjointWriter {
public:
  using Cotangents = llvm::MapVector<Value*, Value*>;

  Twins twins;
  llvm::DenseMap<const Function*, Function*> backwardFunctions; // of those that touch a derivative

  AdjointWriter(Module& module, const Block* entryBody, const Activity& activity, const Shadows& shadows,
                const Limits& limits, const StagePlanner& stages, const CheckpointPlanner& checkpointPlans,
                Reloading& reloading, Diagnostics& diagnostics)
      : b(module, nullptr), entryBody(entryBody), activity(activity), shadows(shadows), limits(limits), stages(stages),
        checkpointPlans(checkpointPlans), reloading(reloading), diagnostics(diagnostics) {}

  // Appends to `reverse` the adjoint of `forward`, given a cotangent or null for each value that it yields.
  // Returns the cotangents of its arguments and of the outer values that it uses.
  Cotangents reverseBlock(Block* forward, Block* reverse, llvm::ArrayRef<Value*> seeds);

private:
  // Adjoint.cpp
  void add(Value* primal, Value* cotangent);
  Values cotangentsOf(llvm::ArrayRef<Value*> primals) const;
  void reverseOp(Op* op);

  // AdjointMemory.cpp
  Value* target(const Op* reader, Value* pointer, std::int64_t size);
  void reverseLoad(const Op* load);
  void reverseWrite(const Op* write);
  Strided factorAsItWas(Op* contract, unsigned position);
  void reverseContract(Op* contract);

  // AdjointControl.cpp
  void reverseIf(const Op* op);
  void reverseLoop(Op* op);
  void reverseCall(const Op* op);
  void reverseStage(Op* stage);
  void sumOverElements(Op* stage, const Cotangents& captured, Value* scale);

  // AdjointCheckpoint.cpp
  struct Replay {
    Value* checkpoints = nullptr;
    Block* forward = nullptr; // what takes the loop's place, around `plain`
    Op *plain = nullptr, *runs = nullptr, *catchUp = nullptr;
    Value* first = nullptr; // the step that a run starts with
  };
  Replay beginReplay(Op* loop, Value* count, const CheckpointPlanner::Plan& plan);
  void finishReplay(const Replay& replay, Op* loop, Op* reverse);

  Builder b;
  const Block* entryBody;
  const Activity& activity;
  const Shadows& shadows;
  const Limits& limits;
  const StagePlanner& stages;
  const CheckpointPlanner& checkpointPlans;
  Reloading& reloading;
  Diagnostics& diagnostics;
  Cotangents cotangents;                                // in the block being written
  llvm::DenseMap<const Block*, Cotangents> runningSums; // what the adjoint of a loop's body starts from
};

} // namespace sgc
