#include "Target/Cuda/MemoryObstacles.h"

namespace sgc {
namespace {

// Whether the runtime can tell where it leads from the kernel's own inputs.
bool isFoundFromInputs(const DeviceBody& body, Value* pointer) {
  const Value* root = rootOf(pointer);
  if (body.isOutside(root)) return true;
  if (const Select* choice = root->definedBy<Select>())
    return isFoundFromInputs(body, choice->ifTrue()) && isFoundFromInputs(body, choice->ifFalse());
  return root->definedBy<Load>() && isFoundFromInputs(body, root->definedBy<Load>()->address());
}

llvm::StringRef reasonAgainst(const Op* op, const DeviceBody& body, const PointsTo& pointsTo, bool mustFinish) {
  if (op->is<Bail>() && mustFinish) return "the adjoint of this, which needs saved values, may have to stop";
  const auto leadsOutside = [&](Value* pointer) {
    return body.isOutside(rootOf(pointer)) || pointsTo.leadsOutside(pointer);
  };
  const auto isOwn = [](Place place) { return !place.object->isOutside(); };
  if (const Delete* release = op->as<Delete>();
      release && !release->address()->isConstant() && leadsOutside(release->address()))
    return "the element's result owns memory";
  const ScalarAccess* access = op->as<ScalarAccess>();
  if (!access || !leadsOutside(access->address())) return "";
  if (op->is<Store>() && access->type().isPointer() && llvm::any_of(pointsTo.of(access->scalar()), isOwn))
    return "the element's result owns memory";
  const Value* root = rootOf(access->address());
  if (body.isOutside(root)) return "";
  if (op->is<Load>())
    return mustFinish && !isFoundFromInputs(body, access->address())
               ? "this saves a pointer to memory that is not the element's own"
               : "";
  if (!op->is<Accumulate>() || !access->type().isReal())
    return "this changes memory that is not the element's own, through a pointer that the body finds";
  if (!body.summedRoots.contains(root)) return "this needs the derivatives of a vector within a sharded element";
  return body.original->isNested()
             ? "within a task, this needs the derivatives of a vector that the body looks up; capture a span of it"
             : "";
}

} // namespace

KernelObstacle findMemoryObstacle(const DeviceBody& body, const PointsTo& pointsTo) {
  // The host has no tape to run such an adjoint from, so nothing may make it give up.
  const bool mustFinish = body.stage->adjoint && body.stage->saves && containsOp<Pop>(body.block());
  KernelObstacle found;
  walk(body.block(), [&](const Op* op) {
    if (const llvm::StringRef reason = found ? "" : reasonAgainst(op, body, pointsTo, mustFinish); !reason.empty())
      found = {op, reason.str()};
  });
  return found;
}

} // namespace sgc
