// The reverse sweep takes a container's elements to be immutable, and reads them again. Memory that the function itself
// owns may be gone or refilled by then, so a container that borrows it gets a copy.
#include "Analysis/PointsTo.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

bool copyBorrowedLocals(Module& module, Function* entry) {
  const auto borrows = [](const Op* op) { return traitsOf(op).borrows; };
  if (!anyReachableOp(entry, borrows)) return false;
  const PointsTo pointsTo(entry);
  const auto borrowsLocal = [&](const NativeCall* call) {
    bool isLocal = false;
    pointsTo.forEachReachable(call->operands[1], call->arguments[1].bytes, [&](const Object&, const Cell& cell) {
      isLocal |= llvm::any_of(cell.targets, [](Place place) { return !place.object->isOutside(); });
    });
    return isLocal;
  };
  Builder b(module, nullptr);
  bool changed = false;
  for (const Function* function : pointsTo.functions())
    b.rewriteAll(function->body, [&](Op* op) {
      b.block->append(op);
      NativeCall* call = borrows(op) ? op->as<NativeCall>() : nullptr;
      if (!call || !borrowsLocal(call)) return;
      call->known.borrows = false;
      RuntimeCall* copy = callRuntime(b, RuntimeFunction::own_elements, call->operands[0]);
      copy->arguments = {call->arguments[0]};
      copy->type = call->arguments[0].type;
      changed = true;
    });
  return changed;
}

} // namespace sgc
