#include "AD/Reverse.h"

#include "AD/Adjoint.h"
#include "AD/Effects.h"
#include "AD/RuleArguments.h"
#include "AD/Shortages.h"
#include "Analysis/Aliasing.h"
#include "Transforms/Transforms.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// Drops what neither pass needs, so that nothing is saved in vain.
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

// Memory that the backward pass reloads must last as long as the tape. The shadows of a fused body need not.
void settleLifetimes(Module& module, const Function& function) {
  walk(function.body, [&](Op* op) {
    if (op->has(Flag::Retained) && endsWithBlock(op)) {
      if (op->is(Kind::Local)) op->operands = {module.constant(Scalar::U64, 1)};
      op->kind = Kind::Reserve;
    }
    const Op* stage = op->is(Kind::Reserve) ? op->parent->parent : nullptr;
    if (stage && stage->is(Kind::Stage) && !stage->has(Flag::Saves)) op->kind = Kind::Scratch;
    if (op->effect() == Effect::Allocate) op->set(Flag::Retained, false);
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
  const StagePlanner stages(pointsTo, activity, reloading, options.fuse);
  const CheckpointPlanner checkpoints(pointsTo, reloading, diagnostics);
  const bool sharesShortages = savesInStep(pointsTo, activity);
  const Shadows shadows(module, pointsTo, activity);
  if (sharesShortages) shareShortages(module, pointsTo, shadows);
  stages.addExposures(module, shadows);
  checkpoints.moveStateToHeap(module, shadows);

  AdjointWriter writer(module, entry->body, activity, shadows, limits, stages, checkpoints, reloading, diagnostics);
  llvm::DenseSet<const Function*> active;
  for (const Function* function : pointsTo.functions())
    if (anyOp(function->body, [&](const Op* op) { return touchesDerivative(op, activity); }) ||
        llvm::any_of(function->body->arguments, [&](const Value* parameter) { return activity.isActive(parameter); }))
      active.insert(function);
  for (Function* function : pointsTo.functions())
    if (function == entry ||
        llvm::any_of(reachableFrom(function), [&](const Function* each) { return active.contains(each); })) {
      const std::string stem = llvm::StringRef(function->name).split('.').first.str();
      writer.backwardFunctions[function] = module.addFunction(stem + "_backward");
      writer.backwardFunctions[function]->location = function->location;
      function->name = stem + "_forward" + function->name.substr(stem.size());
    }

  for (Function* function : pointsTo.functions()) {
    Function* backward = writer.backwardFunctions.lookup(function);
    if (!backward) continue;
    Values seeds;
    for (const Value* result : function->body->yields)
      seeds.push_back(activity.isActive(result) ? module.addArgument(backward->body, result->type, "d_result")
                                                : nullptr);
    const AdjointWriter::Cotangents cotangents = writer.reverseBlock(function->body, backward->body, seeds);
    for (Value* parameter : function->body->arguments)
      if (activity.isActive(parameter))
        backward->body->yields.push_back(cotangents.contains(parameter) ? cotangents.lookup(parameter)
                                                                        : module.constant(parameter->type, 0));
    for (Block* body : {function->body, backward->body}) resolveUses(body);
    removeDeadCodeFromBoth(module, *function, *backward);
    for (Block* body : {function->body, backward->body})
      saveForwardValues(module, body, writer.twins, shadows, reloading, diagnostics);
  }
  for (const Function* function : pointsTo.functions()) {
    settleLifetimes(module, *function);
    if (const Function* backward = writer.backwardFunctions.lookup(function)) settleLifetimes(module, *backward);
  }
  return {entry, writer.backwardFunctions[entry], reloading.hasReadData()};
}

} // namespace sgc
