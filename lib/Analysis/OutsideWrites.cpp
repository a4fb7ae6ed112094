#include "Analysis/OutsideWrites.h"

#include "Analysis/PointsTo.h"

namespace sgc {
namespace {

bool mayWriteOutside(const PointsTo& pointsTo, const NativeCall* call) {
  const CallTraits traits = call->traits();
  if (traits.pure || traits.observer || traits.noReturn || traits.destroys || traits.shares) return false;
  return !traits.contained || llvm::any_of(call->handed(), [&](const HandedArgument& each) {
    return each.isWritable() && !each.isOpaque && !each.isRuntimeValue && pointsTo.leadsOutside(each.value);
  });
}

} // namespace

bool mayWriteCallersReals(Function* entry) {
  const PointsTo pointsTo(entry);
  const auto writesOutside = [&](const Access& access) {
    return access.modifies() && (access.type.isReal() || access.isUntyped) && pointsTo.leadsOutside(access.pointer);
  };
  return anyReachableOp(entry, [&](const Op* op) {
    if (const NativeCall* call = op->as<NativeCall>()) return mayWriteOutside(pointsTo, call);
    return llvm::any_of(op->effects().accesses, writesOutside);
  });
}

} // namespace sgc
