#include "AD/Reverse/JoinSweeps.h"

#include "AD/Reverse/SaveInMemory.h"
#include "IR/Clone.h"

namespace sgc {
namespace {

// In ops. Beside more, the cost of a tape does not matter.
constexpr std::size_t largestFunction = 600;

// Null unless it is the only one, and hands over a double or a float.
Deliver* deliveryOfReal(const Function* entry) {
  const auto found = llvm::find_if(entry->body->ops, [](const Op* op) { return op->is<Deliver>(); });
  Deliver* delivery = found == entry->body->ops.end() ? nullptr : (*found)->as<Deliver>();
  return delivery && llvm::is_contained({"double", "float"}, delivery->arguments[1].type) ? delivery : nullptr;
}

} // namespace

bool returnResult(Module& module, Function* entry) {
  const Deliver* delivery = deliveryOfReal(entry);
  const auto needsRuntime = [&](const Op* op) {
    return isOnHeap(op) || op->is<Stage, Call, Guard, Checkpoint, MatrixOp>() ||
           (op->is<Primitive>() && op != delivery);
  };
  if (!delivery || countOps(entry->body) > largestFunction || anyOp(entry->body, needsRuntime)) return false;
  Builder b(module, nullptr);
  b.rewrite(entry->body, [&](Op* op) {
    if (op != delivery) return b.block->append(op);
    b.block->yields = {b.load(delivery->object(), realOfSize(delivery->arguments[1].bytes))};
  });
  return true;
}

bool savesInLoops(const Function* forward) {
  return anyOp(forward->body, [&](const Op* op) {
    if (op->is<Push>()) return isInLoop(op->parent);
    return op->is<Allocate>() && allocatedIn(Region::tape, op->result()) && op->parent != forward->body;
  });
}

bool joinSweeps(Module& module, Function* forward, const Function* backward) {
  const auto needsRuntime = [](const Op* op) {
    return op->is<Stage, Call, RuntimeCall>() || (op->is<GeneratedOp>() && !op->is<Pop>());
  };
  if (anyOp(backward->body, needsRuntime)) return false;
  Builder b(module, forward->body);
  Cloner copies(module);
  for (const Value* seed : backward->body->arguments) copies.map(seed, b.real(seed->type, 1));
  copies.cloneOps(backward->body, forward->body);
  saveInMemory(module, *forward);
  return true;
}

} // namespace sgc
