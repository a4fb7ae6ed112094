// A tile reorders its elements' work, repeats an element as padding, and may be abandoned and run again. So nothing
// in it may have an effect that outlives the element, other than storing its result and adding its cotangents.
#include "Target/Simd/BatchObstacles.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// In ops. A larger body would take the C++ compiler minutes.
constexpr std::size_t largestBatchedBody = 4000;

llvm::StringRef effectOf(const Op* op) {
  if (usesLongDouble(op)) return "no vector holds a long double";
  if (const ForeignCall* call = op->as<ForeignCall>()) {
    if (call->traits().usesTape) return "this loop is checkpointed";
    return call->traits().isDeterministic() ? "" : "this call may have effects";
  }
  if (op->is<MatrixOp>()) return "this works on whole matrices, in a library";
  if (op->is<Guard>()) return "this object's destructor must run if an exception passes";
  if (const CustomRule* rule = op->as<CustomRule>()) {
    if (rule->stream != 0) return "this loop is checkpointed";
    return rule->repeatable ? "" : "this function may have effects; declare it [[gnu::pure]] if it has none";
  }
  return op->is<Adopt, Stage>() || (op->is<Primitive>() && op->effects().isCollective)
             ? "this is a distributed operation"
             : "";
}

// Whether a function with a rule, whatever its effects, cannot tell a tile from its elements in some other order.
// It must run once for each, and nothing else in the body may see what it changes.
bool isOnlyEffect(const CustomRule* rule, const Stage* stage) {
  for (const Block* block = rule->parent; block->parent != stage; block = block->outer())
    if (repeats(block->parent)) return false;
  const auto seesOutside = [&](const Op* op) {
    if (op == rule || isOnWayToThrow(op)) return false;
    if (op->is<CustomRule>()) return !op->as<CustomRule>()->repeatable;
    if (op->is<NativeCall>()) return !traitsOf(op).contained;
    return op->is<Call>() || llvm::any_of(op->readPointers(), [](Value* pointer) {
             const Global* global = rootOf(pointer)->definedBy<Global>();
             return global && !global->isConstant();
           });
  };
  return stage->saves && rule->stream == 0 && !anyOp(stage->body(), seesOutside);
}

// The memory that the op allocates or frees on a heap that all elements share.
const Value* sharedHeapMemory(const Op* op) {
  if (const Delete* release = op->as<Delete>()) return release->region != Region::pool ? release->address() : nullptr;
  return isOnHeap(op) && op->as<Allocate>()->region != Region::pool ? op->result() : nullptr;
}

// A stage that saves has no padding, and is only abandoned for an exception, so it may make results on the heap.
llvm::StringRef reasonAgainst(const Op* op, const Stage* stage, bool hasPartner, const PointsTo& pointsTo) {
  const bool saves = stage->saves;
  if (const Value* heap = sharedHeapMemory(op))
    return saves && !pointsTo.isConfined(heap)
               ? ""
               : "this vector is part of the result, or is handed to a call that is not inlined";
  if (const ForeignCall* call = op->as<ForeignCall>())
    for (const HandedArgument& argument : call->handed())
      if (argument.isWritable() && pointsTo.leadsOutside(argument.value)) return "this call may have effects";
  if (op->is<CustomRule>() && isOnlyEffect(op->as<CustomRule>(), stage)) return "";
  if (!op->is<Call>()) return effectOf(op);
  if (saves ? !hasPartner : stage->sums().empty()) return "this call is not inlined";
  llvm::StringRef reason;
  for (const Function* callee : reachableFrom(op->as<Call>()->callee))
    walkUnlessThrown(callee->body, [&](const Op* inner) { reason = reason.empty() ? effectOf(inner) : reason; });
  return reason;
}

} // namespace

BatchObstacle findBatchObstacle(llvm::ArrayRef<const Stage*> stages) {
  for (const Stage* stage : stages) {
    if (countOps(stage->body()) > largestBatchedBody) return {stage, "the body is too large"};
    if (endsInThrow(stage->body())) return {stage, "the body always throws"};
  }
  const PointsTo pointsTo = PointsTo::within(stages);
  BatchObstacle found;
  for (const Stage* stage : stages)
    walkUnlessThrown(stage->body(), [&](const Op* op) {
      const llvm::StringRef reason = found.op ? "" : reasonAgainst(op, stage, stages.size() > 1, pointsTo);
      if (!reason.empty()) found = {op, reason};
    });
  return found;
}

} // namespace sgc
