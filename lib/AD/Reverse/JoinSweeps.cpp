#include "AD/Reverse/JoinSweeps.h"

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

bool joinSweeps(Module& module, Function* forward, const Function* backward) {
  const auto staysOnTape = [&](const Op* op) {
    if (op->is<Push>()) return isInLoop(op->parent);
    return op->is<Allocate>() && allocatedIn(Region::tape, op->result()) && op->parent != forward->body;
  };
  if (anyOp(forward->body, staysOnTape)) return false;

  Builder b(module, forward->body);
  Cloner copies(module);
  for (const Value* seed : backward->body->arguments) copies.map(seed, b.real(seed->type, 1));
  copies.cloneOps(backward->body, forward->body);

  Block variables;
  llvm::DenseMap<std::int64_t, Values> places; // by pair
  b.rewriteAll(forward->body, [&](Op* op) {
    if (Allocate* memory = op->as<Allocate>(); memory && memory->region == Region::tape) memory->region = Region::block;
    if (!op->is<TapeTransfer>()) return b.block->append(op);
    Values& own = places[op->as<TapeTransfer>()->pair];
    for (Value* value : op->operands) {
      b.within(&variables, [&] { own.push_back(b.local(value->type.size())->result()); });
      b.store(own.back(), value);
    }
    for (const auto [result, place] : llvm::zip(op->results, own)) result->replacement = b.load(place, result->type);
  });
  forward->body->take(forward->body->ops.begin(), variables);
  return true;
}

} // namespace sgc
