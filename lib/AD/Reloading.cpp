#include "AD/Reloading.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

Reloading::Reloading(const PointsTo& pointsTo, bool mayReadData) : pointsTo(pointsTo), mayReadData(mayReadData) {
  walk(pointsTo.functions().front()->body, [&](const Op* op) { order.try_emplace(op, order.size()); });
  pointsTo.forEachOp([&](const Op* op) { noteWrites(op); });
}

// The caller's data may be a global too, or be reached through another parameter.
void Reloading::noteWrites(const Op* op) {
  for (const Access& access : op->effects().accesses) {
    if (access.mode == Access::Read || !pointsTo.leadsOutside(access.pointer)) continue;
    if (access.scalar && !access.type.isPointer()) typesStoredOutside.push_back(access.type);
    else dataMayChange = true;
  }
  const CallTraits call = traitsOf(op);
  if (!op->is<ForeignCall>() || call.usesTape || call.pure || call.threadSafe || call.borrows ||
      endsInThrow(op->parent))
    return;
  dataMayChange |= !call.contained;
  for (const HandedArgument& argument : op->as<ForeignCall>()->handed())
    if (argument.isWritable())
      pointsTo.forEachReachable(argument.value, argument.bytes, [&](const Object& object, const Cell&) {
        dataMayChange |= object.origin == Object::Data || rootOf(argument.value)->definedBy<Global>();
      });
}

const Op* Reloading::fusedStageOf(const Op* op) const {
  const Stage* stage = enclosingStage(op->parent);
  return stage && fusedBodies.contains(stage->body()) ? stage : nullptr;
}

bool Reloading::mayBeWritten(const Op* reader) const {
  return dataMayChange || llvm::any_of(typesStoredOutside, [&](Type type) {
           return !reader->is<Load>() || type.isReal() == reader->as<Load>()->type().isReal();
         });
}

bool Reloading::isUnchanged(const Op* reader, Place place, const Op* scope) const {
  const Object* object = place.object;
  const Op* fused = fusedStageOf(scope);
  if (object->origin == Object::Parameter || object->origin == Object::Constants) return true;
  if (object->origin == Object::Unknown) return false;
  if (object->origin == Object::Data) return fused || (mayReadData && !mayBeWritten(reader));
  // A body cannot change what it captures.
  if (fused && isCapturedBy(fused, object)) return true;
  return livesThroughSweeps(object) && !object->hasEscaped(place.offset) && isWrittenOnlyBefore(reader, place);
}

bool Reloading::isCapturedBy(const Op* stage, const Object* object) const {
  return !object->site ||
         (order.contains(object->site) && !isInside(object->site->parent, stage) && !object->isAdopted());
}

// It is allocated once for each call or element, and can be kept until the reverse sweep.
bool Reloading::livesThroughSweeps(const Object* object) const {
  const Op* site = object->site;
  if (object->isCollapsed() || object->isAdopted() || !order.contains(site)) return false;
  for (const Block* block = site->parent; block->parent && !block->parent->is<Stage>(); block = block->outer())
    if (block->parent->is<Loop>()) return false;
  return !isOnHeap(site) || persistent.contains(site);
}

// No write comes after the start of the outermost loop that holds the reader but not the allocation.
bool Reloading::isWrittenOnlyBefore(const Op* reader, Place place) const {
  if (!order.contains(reader)) return false;
  const Op* first = reader;
  for (const Op* outer = reader->parent->parent; outer && !isInside(place.object->site->parent, outer);
       outer = outer->parent->parent)
    if (repeats(outer) && order.contains(outer)) first = outer;
  const Cell* cell = PointsTo::cellAt(place);
  // The reverse sweep clears the shadow of a pointer that shares its place with reals.
  if (cell && cell->types.size() > 1 && llvm::is_contained(cell->types, Scalar::Ptr)) return false;
  return !cell || llvm::all_of(cell->writers, [&](const Op* writer) {
    return order.contains(writer) && order.lookup(writer) <= order.lookup(first);
  });
}

bool Reloading::isUnchanged(const Op* reader, Value* pointer) const {
  const Places places = pointsTo.changeable(pointer);
  return (!places.empty() || elementsOf(pointer)) &&
         llvm::all_of(places, [&](Place place) { return isUnchanged(reader, place, reader); });
}

void Reloading::keep(const Op* reader, Value* pointer) {
  const Op* fused = fusedStageOf(reader);
  if (Elements* elements = elementsOf(pointer); elements && (!fused || isInside(elements->parent, fused)))
    elements->retained = true;
  for (const Place place : pointsTo.changeable(pointer)) keep(place, reader);
}

void Reloading::keep(Place place, const Op* scope) {
  const Op* fused = fusedStageOf(scope);
  readData |= place.object->origin == Object::Data && !fused;
  Allocate* site = place.object->isCollapsed() ? nullptr : const_cast<Op*>(place.object->site)->as<Allocate>();
  if (!site) return;
  // In a fused stage, only the memory of a nested block ends before the adjoint runs.
  if (!fused || (isInside(site->parent, fused) && site->parent != fused->body())) site->retained = true;
}

} // namespace sgc
