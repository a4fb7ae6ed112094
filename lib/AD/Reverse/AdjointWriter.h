// Writes the adjoint of a block: the reverse rules of its ops, last first.
#pragma once

#include "AD/Checkpoint/LoopState.h"
#include "AD/Differentiation.h"
#include "AD/Reverse/SaveValues.h"
#include "AD/Reverse/ZeroedMemory.h"
#include "AD/StagePlanner.h"

#include "Analysis/ValueNames.h"

namespace sgc {

// What was decided before the functions changed.
struct ReversePlans {
  const StagePlanner& stages;
  const CheckpointPlanner& checkpoints;
  Reloading& reloading;
  const Snapshots& snapshots;
  const ZeroedMemory& zeroed;
  const Block* entryBody;
  const Pointees pointees;
  llvm::DenseMap<const Function*, Function*> backwardFunctions{}; // of those that touch a derivative
};

class AdjointWriter final : public Differentiation<Adjoints> {
public:
  ForwardBlocks forwardBlocks;

  AdjointWriter(Builder& b, Diagnostics& diagnostics, const Activity& activity, const Shadows& shadows,
                const Limits& limits, const ReversePlans& plans)
      : Differentiation(b, diagnostics, activity, shadows, limits), plans(plans) {}

  Cotangents reverseBlock(Block* forward, Block* reverse, llvm::ArrayRef<Value*> seeds, Cotangents sums) override;

private:
  Value* of(Value* primal) const override { return cotangents.lookup(primal); }
  void add(Value* primal, Value* cotangent) override;
  void replace(Value* primal, Value* cotangent) override { cotangents[primal] = cotangent; }
  bool holdsRealsAndPointers(const Value* pointer, Type type) const override {
    return activity.holdsRealsAndPointers(pointer, type) && shadowOf(pointer);
  }
  Value* targetFor(const Op& reader, Value* pointer, Type type) override;
  MatrixRef saved(Op& reader, const MatrixRef& matrix) override;
  Function* reverseOf(const Function* function) const override { return plans.backwardFunctions.lookup(function); }
  const StagePlan& planFor(const Stage& stage) const override { return plans.stages.planFor(&stage); }
  std::function<void(For*)> beginReplay(Loop& loop, Value* count) override;

  const ReversePlans& plans;
  Cotangents cotangents; // in the block being written
};

} // namespace sgc
