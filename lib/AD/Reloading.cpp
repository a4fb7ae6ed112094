#include "AD/Reloading.h"

#include "Analysis/Footprint.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

bool shareLoop(const Op* one, const Op* other) {
  for (const Op* outer = one->parent->parent; outer; outer = outer->parent->parent)
    if (repeats(outer) && isInside(other->parent, outer)) return true;
  return false;
}

bool holdsOnlyReals(const Cell* cell) {
  return cell && !cell->types.empty() && llvm::all_of(cell->types, [](Type type) { return type.isReal(); });
}

// Its steps are copied.
bool isInMarkedLoop(const Op* op) {
  const Op* outer = op->parent->parent;
  return outer && ((outer->is<Loop>() && containsOp<Checkpoint>(outer->body())) || isInMarkedLoop(outer));
}

} // namespace

Reloading::Reloading(const PointsTo& pointsTo, bool mayReadData) : pointsTo(pointsTo), mayReadData(mayReadData) {
  walk(pointsTo.functions().front()->body, [&](const Op* op) { order.try_emplace(op, order.size()); });
  pointsTo.forEachOp([&](const Op* op) { noteWrites(op); });
  walk(pointsTo.functions().front()->body, [&](const Op* op) { noteFinalEntries(op); });
  noteKeepableHeap();
  pointsTo.forEach<Deliver>([&](const Deliver* op) {
    for (const Place place : pointsTo.of(op->object())) delivered.insert(place.object);
  });
}

// As in a factorisation in place, which goes on to write other entries of the array.
void Reloading::noteFinalEntries(const Op* reader) {
  constexpr std::size_t mostWriters = 16;
  const auto accesses = reader->effects().accesses;
  const auto leadsTo = [&](const Access& access, const Object* object) {
    return llvm::any_of(pointsTo.of(access.pointer), [&](Place place) { return place.object == object; });
  };
  const auto mayOverwrite = [&](const Op* writer, const Object* object) {
    for (const Access& read : accesses)
      for (const Access& write : writer->effects().accesses)
        if (write.modifies() && leadsTo(read, object) && leadsTo(write, object) &&
            mayMeetLater(Footprint(reader, read).throughRows(pointsTo), Footprint(writer, write).throughRows(pointsTo)))
          return true;
    return false;
  };
  for (const Access& access : accesses) {
    const Places places = pointsTo.of(access.pointer);
    if (access.mode != Access::Read || places.size() != 1 || places[0].object->isCollapsed() ||
        !isInLoop(reader->parent))
      continue;
    const Op* first = startOfReading(reader, places[0].object);
    std::vector<const Op*> writers = PointsTo::cellAt(places[0])->writers;
    std::erase_if(writers, [&](const Op* writer) { return isBefore(writer, first); });
    if (!writers.empty() && writers.size() <= mostWriters &&
        llvm::none_of(writers, [&](const Op* writer) { return mayOverwrite(writer, places[0].object); }))
      finalEntries.insert({reader, PointsTo::cellAt(places[0])});
  }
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
  if (delivered.contains(object) && !holdsOnlyReals(PointsTo::cellAt(place))) return false;
  return livesThroughSweeps(reader, object) && !object->hasEscaped(place.offset) && isWrittenOnlyBefore(reader, place);
}

bool Reloading::isCapturedBy(const Op* stage, const Object* object) const {
  return !object->site ||
         (order.contains(object->site) && !isInside(object->site->parent, stage) && !object->isAdopted());
}

// Heap memory can come from the tape instead, if all that frees it is in sight and frees nothing else. That costs no
// more, unless a loop both makes and frees it.
void Reloading::noteKeepableHeap() {
  pointsTo.forEach<Allocate>([&](const Allocate* op) {
    if (op->isOnHeap() && op->confined && order.contains(op) && !enclosingStage(op->parent) && !isInMarkedLoop(op))
      keepable[op];
  });
  pointsTo.forEachOp([&](Op* op) {
    for (const HandedArgument& argument :
         op->is<Primitive>() ? op->as<Primitive>()->handed() : llvm::SmallVector<HandedArgument>())
      pointsTo.forEachReachable(argument.value, argument.bytes,
                                [&](const Object& object, const Cell&) { keepable.erase(object.site); });
    const Places places = op->is<Delete>() ? pointsTo.of(op->operands[0]) : Places();
    for (const Place place : places) {
      const auto found = keepable.find(place.object->site);
      if (found == keepable.end()) continue;
      if (places.size() > 1 || !order.contains(op) || shareLoop(op, found->first) || isInMarkedLoop(op))
        keepable.erase(found);
      else found->second.push_back(op);
    }
  });
}

// It can be kept until the reverse sweep. It is allocated once for each call or element, or else all of it, as the rows
// of a matrix are, before it is read.
bool Reloading::livesThroughSweeps(const Op* reader, const Object* object) const {
  const Op* site = object->site;
  if (object->isCollapsed() || object->isAdopted() || !order.contains(site)) return false;
  if (keepable.contains(site) && !shareLoop(site, reader)) return true;
  for (const Block* block = site->parent; block->parent && !block->parent->is<Stage>(); block = block->outer())
    if (block->parent->is<Loop>()) return false;
  return !isOnHeap(site) || persistent.contains(site);
}

// The outermost loop that holds the reader but not the allocation.
const Op* Reloading::startOfReading(const Op* reader, const Object* object) const {
  const Op* first = reader;
  for (const Op* outer = reader->parent->parent; outer && !isInside(object->site->parent, outer);
       outer = outer->parent->parent)
    if (repeats(outer) && order.contains(outer)) first = outer;
  return first;
}

bool Reloading::isBefore(const Op* writer, const Op* first) const {
  return order.contains(writer) && order.lookup(writer) <= order.lookup(first);
}

// No write comes after the start of the reading, or none that does can reach what was read.
bool Reloading::isWrittenOnlyBefore(const Op* reader, Place place) const {
  if (!order.contains(reader)) return false;
  const Cell* cell = PointsTo::cellAt(place);
  // The reverse sweep clears the shadow of a pointer that shares its place with reals.
  if (cell && cell->types.size() > 1 && llvm::is_contained(cell->types, Scalar::Ptr)) return false;
  const Op* first = startOfReading(reader, place.object);
  return !cell || finalEntries.contains({reader, cell}) ||
         llvm::all_of(cell->writers, [&](const Op* writer) { return isBefore(writer, first); });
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

void Reloading::moveKeptHeapToTape() {
  for (const auto& [site, deletes] : keepable) {
    Allocate* memory = const_cast<Op*>(site)->as<Allocate>();
    if (!memory->retained || persistent.contains(site)) continue;
    memory->region = Region::tape;
    for (const Op* each : deletes) std::erase(each->parent->ops, each);
  }
}

} // namespace sgc
