#include "Transforms/Passes.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

void replaceWithLoop(Builder& b, const Stage* stage) {
  if (stage->schedule != Schedule::chunks)
    callRuntime(b, RuntimeFunction::plan_locally, stage->operands)->arguments = {{.bytes = 1}};
  For* loop = b.createFor(stage->size());
  const Block* body = stage->body();
  body->arguments[0]->replacement = loop->index();
  for (Op* op : body->ops) loop->body()->append(op);
  for (const auto [sum, term] : llvm::zip(stage->sums(), body->yields)) {
    const unsigned k = loop->addCarried(b.module, b.zero(sum->type), sum->name);
    b.within(loop->body(), [&] { loop->next(k) = b.add(loop->carried(k), term); });
    sum->replacement = loop->results[k];
  }
}

// Differentiation may yet show that it does not.
bool maySuitKernel(const Stage* stage) {
  const Stage* outer = enclosingStage(stage->parent);
  bool needsHost = stage->schedule != Schedule::chunks || outer->schedule == Schedule::chunks || outer->isNested();
  walkUnlessThrown(stage->body(), [&](const Op* op) { needsHost |= op->is<NativeCall, Primitive, MatrixOp>(); });
  return !needsHost;
}

} // namespace

bool flattenNestedStages(Module& module, Function& function, bool isForGpu) {
  const bool keepsSome = isForGpu && !containsOp<Checkpoint>(function.body);
  Builder b(module, function.body);
  bool changed = false;
  b.rewriteAll(function.body, [&](Op* op) {
    const Stage* stage = op->as<Stage>();
    if (!stage || !stage->isNested() || (keepsSome && maySuitKernel(stage))) return b.block->append(op);
    replaceWithLoop(b, stage);
    changed = true;
  });
  resolveUses(function.body);
  return changed;
}

} // namespace sgc
