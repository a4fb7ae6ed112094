// An exception must free all that the call holds. A guard does that for an object, but keeps it in memory, out of the
// other passes' reach. So where an object owns nothing but heap memory that native code never sees, the tape tracks
// that memory, and the guard goes.
#include "Analysis/PointsTo.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/STLExtras.h>

#include <llvm/ADT/DenseSet.h>

namespace sgc {
namespace {

using Guards = llvm::DenseSet<const Op*>;
using Objects = llvm::DenseSet<const Object*>;

void removeGuards(Block* block, const Guards& guards) {
  std::erase_if(block->ops,
                [&](const Op* op) { return guards.contains(op->is<Dismiss>() ? op->as<Dismiss>()->guard()->op : op); });
  for (const Op* op : block->ops)
    for (Block* nested : op->blocks) removeGuards(nested, guards);
}

// Even code that cannot throw may run out of memory. The tape frees tracked memory then, but nothing else.
bool mayPass(const Op* op, const Guard* guard) {
  if (guard->freesOnly && !guard->isNative) return mayThrow(op);
  return !op->is<Guard, Dismiss>() && (op->effect() >= Effect::Nested || isOnHeap(op));
}

void findIdleGuards(const Block* block, Guards& idle) {
  llvm::SmallVector<const Guard*> quiet;
  for (const Op* op : block->ops) {
    for (const Block* nested : op->blocks) findIdleGuards(nested, idle);
    if (op->is<Dismiss>() && llvm::is_contained(quiet, op->as<Dismiss>()->guard()->op))
      idle.insert(op->as<Dismiss>()->guard()->op);
    llvm::erase_if(quiet, [&](const Guard* guard) { return idle.contains(guard) || mayPass(op, guard); });
    if (const Guard* guard = op->as<Guard>()) quiet.push_back(guard);
  }
}

void insertTargets(const Cell& cell, Objects& objects) {
  for (const Place target : cell.targets) objects.insert(target.object);
}

bool isInNestedStage(const Op* op) {
  const Stage* stage = enclosingStage(op->parent);
  return stage && enclosingStage(stage->parent);
}

bool endsTracking(const Op* op) { return isCallOf(op, {RuntimeFunction::stop_tracking}); }

// Whether the stage that fills a container ends the tracking of each element's memory. A nested one becomes a loop, and
// would also end that of the element around it.
bool handsOverElements(const Op* adopt) {
  const std::vector<Op*>& ops = adopt->parent->ops;
  const auto stage = std::find_if(llvm::find(ops, adopt), ops.end(), [](const Op* op) { return op->is<Stage>(); });
  return !enclosingStage(adopt->parent) && stage != ops.end() && anyOp((*stage)->body(), endsTracking);
}

// The memory that native code may free: what it finds a pointer to, is given one to, or gets in a container.
Objects sharedWithNativeCode(const PointsTo& pointsTo) {
  Objects shared;
  for (const Object& object : pointsTo.objects())
    for (const auto& [offset, cell] : object.cells)
      if (object.isOutside() || object.isRepointed(offset)) insertTargets(cell, shared);
  pointsTo.forEachOp([&](const Op* op) {
    if (op->is<Adopt>() && !handsOverElements(op))
      pointsTo.forEachReachable(op->result(), PointsTo::wholeObject,
                                [&](const Object&, const Cell& cell) { insertTargets(cell, shared); });
    if (!traitsOf(op).adopts) return;
    for (const HandedArgument& argument : op->as<ForeignCall>()->handed())
      for (const Place place : argument.bytes != 0 ? pointsTo.of(argument.value) : Places())
        shared.insert(place.object);
  });
  return shared;
}

bool ownsOnlyTrackedMemory(const Guard* guard, const PointsTo& pointsTo, const Objects& shared) {
  bool isPlain = guard->freesOnly;
  for (const Place place : pointsTo.of(guard->object()))
    isPlain &= !place.object->isOutside() && llvm::none_of(place.object->escaped, [&](const auto& range) {
      return range.first < place.offset + guard->size && place.offset < range.second;
    });
  pointsTo.forEachReachable(guard->object(), guard->size, [&](const Object&, const Cell& cell) {
    for (const Place target : cell.targets)
      isPlain &= !target.object->isOutside() && target.object->escaped.empty() && !shared.contains(target.object);
  });
  return isPlain;
}

} // namespace

bool removeIdleGuards(Module& /*module*/, Function& function) {
  Guards idle;
  findIdleGuards(function.body, idle);
  if (!idle.empty()) removeGuards(function.body, idle);
  return !idle.empty();
}

void trackHeapMemory(Module& module, Function* entry) {
  const PointsTo pointsTo(entry);
  const Objects shared = sharedWithNativeCode(pointsTo);
  Guards needless;
  Objects guarded;
  pointsTo.forEachOp([&](const Op* op) {
    const Guard* guard = op->as<Guard>();
    if (guard && ownsOnlyTrackedMemory(guard, pointsTo, shared)) needless.insert(op);
    else if (guard)
      pointsTo.forEachReachable(guard->object(), guard->size,
                                [&](const Object&, const Cell& cell) { insertTargets(cell, guarded); });
    else if (endsTracking(op) && isInNestedStage(op)) needless.insert(op);
  });
  for (Function* function : pointsTo.functions()) {
    const std::size_t size = countOps(function->body);
    removeGuards(function->body, needless);
    bool changed = countOps(function->body) < size;
    walkEach<Allocate>(function->body, [&](Allocate* op) {
      if (!op->isOnHeap() || op->region == Region::tangents) return;
      const Object* object = pointsTo.of(op->result()).front().object;
      op->region = shared.contains(object) ? Region::heap : Region::tracked;
      op->confined = !shared.contains(object) && !guarded.contains(object);
      changed = true;
    });
    if (changed) optimize(module, *function);
  }
}

} // namespace sgc
