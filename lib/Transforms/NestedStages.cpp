#include "Transforms/Transforms.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

void replaceWithLoop(Builder& b, const Op* stage) {
  if (static_cast<Schedule>(stage->imm) != Schedule::Chunks) {
    Op* plan = b.create(Kind::Opaque, stage->operands)->set(Flag::Contained)->set(Flag::Repeatable);
    plan->text = "plan_locally($0, $1)";
    plan->numbers = {1, 0};
  }
  Op* loop = b.createFor(stage->operands[1]);
  const Block* body = stage->body();
  body->arguments[0]->replacement = loop->body()->arguments[0];
  for (Op* op : body->ops) loop->body()->append(op);
  for (const auto [sum, term] : llvm::zip(llvm::drop_begin(stage->results), body->yields)) {
    const unsigned k = b.module.addCarried(loop, b.zero(sum->type), sum->name);
    b.within(loop->body(), [&] { loop->next(k) = b.add(loop->carried(k), term); });
    sum->replacement = loop->results[k];
  }
}

bool flattenWithin(Builder& b, Block* block, bool inBody) {
  bool changed = false;
  b.rewrite(block, [&](Op* op) {
    for (Block* nested : op->blocks) changed |= flattenWithin(b, nested, inBody || op->is(Kind::Stage));
    if (!inBody || !op->is(Kind::Stage)) return block->append(op);
    replaceWithLoop(b, op);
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
