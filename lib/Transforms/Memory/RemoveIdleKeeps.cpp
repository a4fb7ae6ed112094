// The shadows of what a container's elements own are on the tape of the chunk that made them, and so end with a
// checkpointed step. The prelude passes such a container through `Keep`, whose result has a whole container for a
// shadow, which can last. Only the state of a checkpointed loop needs that.
#include "Analysis/LoopMemory.h"
#include "Transforms/Passes.h"

namespace sgc {
namespace {

bool isKeep(const Op* op) {
  return op && op->is<LinearPrimitive>() && op->as<LinearPrimitive>()->rule == LinearRule::Keep;
}

llvm::DenseSet<const Op*> keepsOfStates(Function* entry) {
  llvm::DenseSet<const Op*> needed;
  if (!anyReachableOp(entry, [](const Op* op) { return op->is<Checkpoint>(); })) return needed;
  const PointsTo pointsTo(entry);
  pointsTo.forEach<Loop>([&](const Loop* loop) {
    if (!containsOp<Checkpoint>(loop->body())) return;
    const LoopMemory memory(pointsTo, loop);
    for (const Object& object : pointsTo.objects())
      if (isKeep(object.site) && memory.outlivesIteration(&object) && memory.contents().makes(&object))
        needed.insert(object.site);
  });
  return needed;
}

} // namespace

bool removeIdleKeeps(Module& module, Function* entry) {
  if (!anyReachableOp(entry, isKeep)) return false;
  const llvm::DenseSet<const Op*> needed = keepsOfStates(entry);
  const auto isIdle = [&](const Op* op) { return isKeep(op) && !needed.contains(op); };
  Builder b(module, nullptr);
  bool changed = false;
  for (Function* function : reachableFrom(entry)) {
    if (!anyOp(function->body, isIdle)) continue;
    b.rewriteAll(function->body, [&](Op* op) {
      if (isIdle(op)) op->result()->replacement = op->operands[0];
      else b.block->append(op);
    });
    resolveUses(function->body);
    optimize(module, *function);
    changed = true;
  }
  return changed;
}

} // namespace sgc
