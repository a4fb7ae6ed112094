#include "AD/Reverse/Reverse.h"

#include "AD/Checkpoint/RecordEffects.h"
#include "AD/Reverse/AdjointWriter.h"
#include "AD/Reverse/KeepRuleArguments.h"
#include "AD/Reverse/ShareOutOfMemory.h"
#include "AD/Reverse/SkipZeroCotangents.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// Drops what neither sweep needs, so that nothing is saved in vain.
void removeDeadCodeFromBoth(Module& module, Function& forward, Function& backward) {
  Block *first = forward.body, *second = backward.body;
  const llvm::DenseSet<const Op*> backwardOps(second->ops.begin(), second->ops.end());
  for (Op* op : std::exchange(second->ops, {})) first->append(op);
  llvm::append_range(first->yields, second->yields);
  removeDeadCode(module, forward);
  first->yields.pop_back_n(second->yields.size());
  std::erase_if(first->ops, [&](Op* op) {
    if (backwardOps.contains(op)) second->append(op);
    return op->parent == second;
  });
}

// Memory that the reverse sweep reloads must last as long as the tape. The shadows of a fused body need not.
void settleLifetimes(Module& module, const Function& function) {
  walkEach<Allocate>(function.body, [&](Allocate* op) {
    if (std::exchange(op->retained, false) && op->region == Region::block) {
      if (!op->count()) op->operands = {module.constant(Scalar::U64, 1)};
      op->region = Region::tape;
    }
    const Stage* stage = op->parent->parent ? op->parent->parent->as<Stage>() : nullptr;
    if (op->region == Region::tape && stage && !stage->saves) op->region = Region::block;
  });
}

} // namespace

Derivative differentiate(Module& module, Function* entry, ReverseOptions options, Diagnostics& diagnostics) {
  recordEffects(module, entry, options, diagnostics);
  const PointsTo pointsTo(entry);
  const Activity activity(pointsTo);
  const Limits limits(pointsTo, activity, Limits::Reverse);
  Reloading reloading(pointsTo, options.mayReadData);
  keepRuleArguments(pointsTo, activity, reloading, options.mayReadData, diagnostics);
  const StagePlanner stages(module, pointsTo, activity, reloading, options.fuse);
  const CheckpointPlanner checkpoints(pointsTo, activity, reloading, diagnostics);
  const Snapshots snapshots(pointsTo);
  const ZeroedMemory zeroed = options.mayRunAgain ? ZeroedMemory(pointsTo, activity) : ZeroedMemory();
  pointsTo.forEach<For>([&](For* loop) {
    loop->splittable = anyOp(loop->body(), [&](const Op* op) { return touchesDerivative(op, activity); });
  });
  const bool sharesOutOfMemory = savesInStep(pointsTo, activity);
  const Shadows shadows(module, pointsTo, activity);
  if (sharesOutOfMemory) shareOutOfMemory(module, pointsTo, shadows);
  stages.addReductions(shadows);
  stages.addSchedules(diagnostics);
  checkpoints.moveStateToHeap(module, shadows);

  ReversePlans plans{stages, checkpoints, reloading, snapshots, zeroed, entry->body, Pointees(pointsTo.functions())};
  Builder b(module, nullptr);
  AdjointWriter writer(b, diagnostics, activity, shadows, limits, plans);
  llvm::DenseSet<const Function*> active;
  for (const Function* function : pointsTo.functions())
    if (anyOp(function->body, [&](const Op* op) { return touchesDerivative(op, activity); }) ||
        llvm::any_of(function->body->arguments, [&](const Value* parameter) { return activity.isActive(parameter); }))
      active.insert(function);
  for (Function* function : pointsTo.functions())
    if (function == entry ||
        llvm::any_of(reachableFrom(function), [&](const Function* each) { return active.contains(each); })) {
      const std::string stem = llvm::StringRef(function->name).split('.').first.str();
      plans.backwardFunctions[function] = module.addFunction(stem + "_backward");
      plans.backwardFunctions[function]->location = function->location;
      function->name = stem + "_forward" + function->name.substr(stem.size());
    }

  for (Function* function : pointsTo.functions()) {
    Function* backward = plans.backwardFunctions.lookup(function);
    if (!backward) continue;
    Values seeds;
    for (const Value* result : function->body->yields)
      seeds.push_back(activity.isActive(result) ? module.addArgument(backward->body, result->type, "d_result")
                                                : nullptr);
    const AdjointWriter::Cotangents cotangents = writer.reverseBlock(function->body, backward->body, seeds, {});
    for (Value* parameter : function->body->arguments)
      if (activity.isActive(parameter))
        backward->body->yields.push_back(cotangents.contains(parameter) ? cotangents.lookup(parameter)
                                                                        : module.constant(parameter->type, 0));
    for (Block* body : {function->body, backward->body}) resolveUses(body);
    removeDeadCodeFromBoth(module, *function, *backward);
    for (Block* body : {function->body, backward->body})
      saveForwardValues(module, body, writer.forwardBlocks, shadows, reloading, snapshots);
    for (Block* body : {function->body, backward->body}) skipZeroCotangents(module, body);
  }
  reloading.moveKeptHeapToTape();
  for (const Function* function : pointsTo.functions()) {
    settleLifetimes(module, *function);
    if (const Function* backward = plans.backwardFunctions.lookup(function)) settleLifetimes(module, *backward);
  }
  return {entry, plans.backwardFunctions[entry], reloading.hasReadData()};
}

} // namespace sgc
