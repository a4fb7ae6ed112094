#include "Transforms/Passes.h"

namespace sgc {

bool hoistLocals(Module& module, Function& function) {
  Builder b(module, function.body);
  b.rewriteAll(function.body, [&](Op* op) {
    const For* loop = op->as<For>();
    const auto hoists = [&](Op* inner) {
      Allocate* memory = inner->as<Allocate>();
      if (!endsWithBlock(memory) || memory->zeroed) return false;
      if (Value* count = memory->count()) {
        if (!loop || isInside(count, loop) || mayThrow(loop)) return false;
        memory->operands = {b.select(b.isPositive(loop->count()), count, b.size(0))};
      }
      b.block->append(memory);
      return true;
    };
    // A checkpointed loop would count them as its state.
    if (!op->is<Stage>() && !(op->is<Loop>() && containsOp<Checkpoint>(op->body())))
      for (Block* nested : op->blocks) std::erase_if(nested->ops, hoists);
    b.block->append(op);
  });
  return true;
}

} // namespace sgc
