#include "Target/Simd/OutsideArrays.h"

namespace sgc {
namespace {

// As the vectors within elements and parameters are, and their shadows.
bool isWithinOthers(const Value* array) {
  const Load* load = array->definedBy<Load>();
  return load && !load->interleaved && !sourceOf<Allocate>(load->address());
}

bool isInterleaved(const Op* op, unsigned position) {
  if (const Contract* product = op->as<Contract>()) return product->isInterleaved(Contract::roles[position]);
  return op->is<ScalarAccess>() && op->as<ScalarAccess>()->interleaved;
}

} // namespace

OutsideArrays::OutsideArrays(const Stage* stage, const Block* part) {
  const auto hasOtherWays = [&](const Op* op) {
    if (op->is<Call, ExternalOp, Transpose>()) return !op->is<RuntimeCall>();
    // An inner loop's, or a run that was joined already.
    if (op->is<RowAccess, AdjacentAccess>()) users[sourceOf(op->operands[0])].push_back(op);
    const Effects effects = op->effects();
    for (const auto [position, access] : llvm::enumerate(effects.accesses)) {
      if (access.mode == Access::Free || isInterleaved(op, position)) continue;
      const Value* array = sourceOf(access.pointer);
      if (!isInside(array, stage) || array->definedBy<ThreadCopy>()) users[array].push_back(op);
      else if (!array->definedBy<Allocate>() && !isWithinOthers(array)) return true;
    }
    return false;
  };
  if (anyOp(part, hasOtherWays)) users.clear();
}

} // namespace sgc
