#include "Analysis/LoopMemory.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

LoopMemory::LoopMemory(const PointsTo& pointsTo, const Op* loop) : pointsTo(pointsTo), body(loop) {
  const auto reachFrom = [&](const Value* value) {
    for (const Place place : pointsTo.of(value)) reach(place.object);
  };
  llvm::for_each(loop->results, reachFrom);
  forEachUse(loop->body(), [&](Value*& use, Block*) {
    if (!isInside(use, loop)) reachFrom(use);
  });
}

void LoopMemory::reach(const Object* object) {
  if (!surviving.insert(object).second) return;
  // What a container's elements point to belongs to the container.
  if (object->isAdopted()) return;
  for (const auto& [offset, cell] : object->cells)
    for (const Place target : cell.targets) reach(target.object);
  const LinearPrimitive* primitive = object->site ? object->site->as<LinearPrimitive>() : nullptr;
  if (!primitive || !primitive->mayShareElements()) return;
  for (const Place container : pointsTo.of(object->site->operands[0]))
    if (const Cell* elements = PointsTo::cellAt(container))
      for (const Place target : elements->targets) reach(target.object);
}

const Op* LoopMemory::survivingNestedContainer(llvm::function_ref<bool(const Object*)> test) const {
  for (const Object& object : pointsTo.objects()) {
    if (!object.isAdopted() || !outlivesIteration(&object) || !body.makes(&object)) continue;
    for (const auto& [offset, cell] : object.cells)
      if (llvm::any_of(cell.targets, [&](Place target) { return test(target.object); })) return object.site;
  }
  return nullptr;
}

} // namespace sgc
