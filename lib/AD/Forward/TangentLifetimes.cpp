#include "AD/Forward/TangentLifetimes.h"

#include "AD/StagePlanner.h"
#include "Analysis/LoopMemory.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

bool usesTape(const Op* loop) {
  return BodyContents(loop).anyOp([](const Op* op) { return op->is<Stage, Primitive, Adopt>(); });
}

// The allocations and primitives whose memory an iteration of some loop leaves for later.
llvm::DenseSet<const Op*> sitesThatOutliveIterations(const PointsTo& pointsTo) {
  llvm::DenseSet<const Op*> sites;
  pointsTo.forEach<Loop>([&](const Loop* loop) {
    if (!usesTape(loop)) return;
    const LoopMemory memory(pointsTo, loop);
    for (const Object& object : pointsTo.objects())
      if (memory.outlivesIteration(&object) && memory.contents().makes(&object)) sites.insert(object.site);
  });
  return sites;
}

bool canRewind(const PointsTo& pointsTo, const Loop* loop, llvm::function_ref<bool(const Allocate*)> isOnTape) {
  const auto takesTape = [&](const Op* op) { return op && op->is<Allocate>() && isOnTape(op->as<Allocate>()); };
  if (!usesTape(loop) && !BodyContents(loop).anyOp(takesTape)) return false;
  const LoopMemory memory(pointsTo, loop);
  const auto endsWithTape = [&](const Object* object) {
    return takesTape(object->site) || (object->site && allocatedIn(Region::tangents, object->site->result()));
  };
  const auto isLeftOnTape = [&](const Object& object) {
    return memory.outlivesIteration(&object) && memory.contents().makes(&object) &&
           takesTape(object.isAdopted() ? object.site->as<Adopt>()->data()->op : object.site);
  };
  return !memory.survivingNestedContainer(endsWithTape) && llvm::none_of(pointsTo.objects(), isLeftOnTape);
}

bool mayRepeat(const Object* object) {
  for (const Block* block = object->site->parent; block->parent; block = block->outer())
    if (repeats(block->parent)) return true;
  return !object->function->isEntry;
}

} // namespace

void tieTangentsToValues(Module& module, const PointsTo& pointsTo, const Shadows& shadows) {
  llvm::DenseSet<const Op*> onTangentHeap;
  for (const Object& object : pointsTo.objects()) {
    const Value* tangent = isOnHeap(object.site) ? shadows.find(object.site->result()) : nullptr;
    if (!tangent || !mayRepeat(&object)) continue;
    Allocate* allocation = tangent->definedBy<Allocate>();
    allocation->region = Region::tangents;
    allocation->confined = true;
    onTangentHeap.insert(object.site);
  }
  const llvm::DenseSet<const Op*> surviving = sitesThatOutliveIterations(pointsTo);
  const auto hasHeapTangent = [&](Place place) { return onTangentHeap.contains(place.object->site); };

  Builder b(module, nullptr);
  const auto tie = [&](Op* op) {
    b.block->append(op);
    // An element may own a vector, whose tangents are then on the tape of its chunk.
    if (Stage* stage = op->as<Stage>())
      stage->saves |= BodyContents(stage).anyOp([&](const Op* inner) { return onTangentHeap.contains(inner); });
    if (const Delete* release = op->as<Delete>();
        release && llvm::any_of(pointsTo.of(release->address()), hasHeapTangent))
      b.create<Delete>(shadows.find(release->address()), {}, Region::tangents);
    Value* tangent = surviving.contains(op) ? shadows.find(op->result()) : nullptr;
    if (!tangent) return;
    if (const Primitive* primitive = op->as<Primitive>())
      callRuntime(b, RuntimeFunction::keep_tangents, {op->result(), tangent})->type = primitive->resultType;
    if (const Adopt* adopt = op->as<Adopt>())
      tangent->definedBy<Adopt>()->data() =
          callRuntime(b, RuntimeFunction::tangents_beside, {adopt->storage(), adopt->count(), b.size(adopt->size)})
              ->result();
  };
  for (const Function* function : pointsTo.functions()) b.rewriteAll(function->body, tie);
}

void rewindEachIteration(Function* entry) {
  const PointsTo pointsTo(entry);
  const auto isOnTape = [](const Allocate* site) { return site->region == Region::tape; };
  pointsTo.forEach<Loop>([&](Loop* loop) { loop->rewindsTape |= canRewind(pointsTo, loop, isOnTape); });
}

bool rewindPassiveLoops(Function* entry) {
  if (!anyReachableOp(entry, [](const Op* op) { return op->is<Loop>() && usesTape(op); }) ||
      anyReachableOp(entry, [](const Op* op) { return op->is<Checkpoint>(); }))
    return false;
  const PointsTo pointsTo(entry);
  const Activity activity(pointsTo);
  // What the reverse sweep reads of the heap moves to the tape.
  const auto mayGoOnTape = [](const Allocate* site) { return site->region != Region::block; };
  bool changed = false;
  pointsTo.forEach<Loop>([&](Loop* loop) {
    if (usesTape(loop) && !BodyContents(loop).anyOp([&](const Op* op) { return touchesDerivative(op, activity); }) &&
        canRewind(pointsTo, loop, mayGoOnTape))
      changed = loop->rewindsTape = true;
  });
  return changed;
}

} // namespace sgc
