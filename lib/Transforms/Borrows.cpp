// The reverse pass takes a container's elements to be immutable, and reads them again. Memory that the function itself
// owns may be gone or refilled by then, so a container that borrows it gets a copy.
#include "Analysis/PointsTo.h"
#include "Transforms/Transforms.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

bool copyBorrowedLocals(Module& module, Function* entry) {
  const auto borrows = [](const Op* op) { return op->has(Flag::Borrows); };
  if (llvm::none_of(reachableFrom(entry), [&](const Function* each) { return anyOp(each->body, borrows); }))
    return false;
  const PointsTo pointsTo(entry);
  bool changed = false;
  pointsTo.forEachOp([&](Op* op) {
    if (!borrows(op)) return;
    bool isLocal = false;
    pointsTo.forEachReachable(op->operands[1], std::abs(op->numbers[1]), [&](const Object&, const Cell& cell) {
      isLocal |= llvm::any_of(cell.targets, [](Place place) { return !place.object->isOutside(); });
    });
    if (!isLocal) return;
    // The text constructs the container in place, and so gives its address.
    op->set(Flag::Borrows, false)->text = module.keep("own_elements(" + op->text.str() + ")");
    changed = true;
  });
  return changed;
}

} // namespace sgc
