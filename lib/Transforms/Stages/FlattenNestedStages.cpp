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

bool flattenWithin(Builder& b, Block* block, bool inBody) {
  bool changed = false;
  b.rewrite(block, [&](Op* op) {
    for (Block* nested : op->blocks) changed |= flattenWithin(b, nested, inBody || op->is<Stage>());
    if (!inBody || !op->is<Stage>()) return block->append(op);
    replaceWithLoop(b, op->as<Stage>());
    changed = true;
  });
  return changed;
}

} // namespace

bool flattenNestedStages(Module& module, Function& function) {
  Builder b(module, function.body);
  const bool changed = flattenWithin(b, function.body, false);
  resolveUses(function.body);
  return changed;
}

} // namespace sgc
