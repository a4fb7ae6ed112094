#include "Analysis/Aliasing.h"
#include "Transforms/Passes.h"

namespace sgc {
namespace {

bool writesNatively(const Op* op) {
  if (const Call* call = op->as<Call>())
    return anyReachableOp(call->callee, [](const Op* each) { return !each->is<Call>() && writesNatively(each); });
  const NativeCall* call = op->as<NativeCall>();
  return call && !isOnWayToThrow(op) && llvm::any_of(call->arguments, [](const Argument& each) {
           return each.isWritable() && !each.isOpaque && !each.isRuntimeValue;
         });
}

} // namespace

bool hoistLocals(Module& module, Function& function) {
  Builder b(module, function.body);
  const Aliasing aliasing(function);
  b.rewriteAll(function.body, [&](Op* op) {
    For* loop = op->as<For>();
    if (loop) loop->parallel = Parallel::no; // its iterations are about to share their locals
    const bool mayBeFilled = llvm::any_of(op->blocks, [](const Block* block) { return anyOp(block, writesNatively); });
    const auto hoists = [&](Op* inner) {
      Allocate* memory = inner->as<Allocate>();
      if (!endsWithBlock(memory) || memory->zeroed) return false;
      // What native code writes leaves its cotangent in the shadow, where the life before would find it.
      if (mayBeFilled && !aliasing.isPrivate(memory->result())) return false;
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
