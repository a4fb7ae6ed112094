// A tile reorders its elements' work, repeats an element as padding, and may be abandoned and run again. So nothing
// in it may have an effect that outlives the element, other than storing its result and adding its cotangents.
#include "Parallel/Obstacles.h"

#include "Analysis/Aliasing.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// In ops. A larger body would take the C++ compiler minutes.
constexpr std::size_t largestBatchedBody = 4000;

llvm::StringRef effectOf(const Op* op) {
  switch (op->kind) {
  case Kind::Opaque:
    if (op->has(Flag::Retained)) return "this loop is checkpointed";
    return isRepeatable(op) ? "" : "this call may have effects";
  case Kind::Guard: return "this object's destructor must run if an exception passes";
  case Kind::Primitive:
    return op->has(Flag::CustomRule) ? "this function has a custom rule" : "this is a distributed operation";
  case Kind::Adopt:
  case Kind::Stage: return "this is a distributed operation";
  case Kind::Transpose: return "this runs a rule backward";
  default: return "";
  }
}

llvm::StringRef reasonAgainst(const Op* op, const Op* stage, const OwnMemory& memory) {
  if (op->is(Kind::New) || op->is(Kind::Delete))
    return op->has(Flag::Pooled) ? "" : "this vector is part of the result, or is handed to a call that is not inlined";
  if (op->is(Kind::Opaque))
    for (const auto [operand, bytes] : llvm::zip(op->operands, op->numbers))
      if (bytes > 0 && memory.leadsOutside(operand)) return "this call may have effects";
  if (!op->is(Kind::Call)) return effectOf(op);
  if (stage->results.size() == 1) return "this call is not inlined, and may write the result";
  llvm::StringRef reason;
  for (const Function* callee : reachableFrom(op->callee))
    walkUnlessThrown(callee->body, [&](const Op* inner) { reason = reason.empty() ? effectOf(inner) : reason; });
  return reason;
}

} // namespace

BatchObstacle findBatchObstacle(const Op* stage) {
  if (countOps(stage->body()) > largestBatchedBody) return {stage, "the body is too large"};
  if (stage->has(Flag::Saves) && stage->has(Flag::Adjoint)) return {stage, "it reads saved intermediates"};
  const OwnMemory memory(stage);
  BatchObstacle found;
  walkUnlessThrown(stage->body(), [&](const Op* op) {
    const llvm::StringRef reason = found.op ? "" : reasonAgainst(op, stage, memory);
    if (!reason.empty()) found = {op, reason};
  });
  if (!found.op && stage->has(Flag::Saves)) return {stage, "it saves intermediates, because it cannot be run again"};
  return found;
}

} // namespace sgc
