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

// A stage that saves has no padding, and is only abandoned for an exception, so it may make results on the heap.
llvm::StringRef reasonAgainst(const Op* op, const Op* stage, bool hasPartner, const OwnMemory& memory) {
  const bool saves = stage->has(Flag::Saves);
  if ((op->is(Kind::New) || op->is(Kind::Delete)) && !op->has(Flag::Pooled))
    return saves && !memory.isConfined(op->is(Kind::New) ? op->result() : op->address())
               ? ""
               : "this vector is part of the result, or is handed to a call that is not inlined";
  if (op->is(Kind::Opaque))
    for (const auto [operand, bytes] : llvm::zip(op->operands, op->numbers))
      if (bytes > 0 && memory.leadsOutside(operand)) return "this call may have effects";
  if (!op->is(Kind::Call)) return effectOf(op);
  if (saves ? !hasPartner : stage->results.size() == 1) return "this call is not inlined";
  llvm::StringRef reason;
  for (const Function* callee : reachableFrom(op->callee))
    walkUnlessThrown(callee->body, [&](const Op* inner) { reason = reason.empty() ? effectOf(inner) : reason; });
  return reason;
}

} // namespace

BatchObstacle findBatchObstacle(llvm::ArrayRef<const Op*> stages) {
  for (const Op* stage : stages) {
    if (countOps(stage->body()) > largestBatchedBody) return {stage, "the body is too large"};
    if (endsInThrow(stage->body())) return {stage, "the body always throws"};
  }
  const OwnMemory memory(stages);
  BatchObstacle found;
  for (const Op* stage : stages)
    walkUnlessThrown(stage->body(), [&](const Op* op) {
      const llvm::StringRef reason = found.op ? "" : reasonAgainst(op, stage, stages.size() > 1, memory);
      if (!reason.empty()) found = {op, reason};
    });
  return found;
}

} // namespace sgc
