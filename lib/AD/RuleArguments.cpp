#include "AD/RuleArguments.h"

#include "Analysis/Aliasing.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace sgc {
namespace {

bool isReadInPlace(const Op* claim) { return claim->numbers[1] != 0; }

Places placesRead(const Op* claim, const PointsTo& pointsTo) {
  Places places = isReadInPlace(claim) ? pointsTo.of(claim->operands[1]) : Places();
  pointsTo.forEachReachable(claim->operands[1], claim->imm,
                            [&](const Object&, const Cell& cell) { llvm::append_range(places, cell.targets); });
  return places;
}

// The pointers from globals and from native code that a pointer may have come from.
using Origins = llvm::SetVector<const Op*>;

void addOrigins(Value* pointer, const PointsTo& pointsTo, Origins& origins);

void addOriginsOf(const Cell& cell, const PointsTo& pointsTo, Origins& origins) {
  for (const Op* writer : cell.writers)
    if (writer->is(Kind::Store) && writer->accessType().isPointer()) addOrigins(writer->operands[1], pointsTo, origins);
}

void addOrigins(Value* pointer, const PointsTo& pointsTo, Origins& origins) {
  const Op* op = pointer->type.isPointer() && !pointer->isConstant() ? rootOf(pointer)->op : nullptr;
  if (!op || !origins.insert(op)) return;
  if (op->is(Kind::Select) || op->effect() == Effect::Nested) {
    for (Value* operand : op->operands) addOrigins(operand, pointsTo, origins);
    for (const Block* block : op->blocks)
      for (Value* yield : block->yields) addOrigins(yield, pointsTo, origins);
  }
  if (!op->is(Kind::Load)) return;
  for (const Place place : pointsTo.of(op->address())) {
    if (place.object->origin == Object::Unknown) addOrigins(op->address(), pointsTo, origins);
    else if (const Cell* cell = PointsTo::cellAt(place)) addOriginsOf(*cell, pointsTo, origins);
  }
}

bool shareAnOrigin(const Origins& first, const Origins& second) {
  return llvm::any_of(first, [&](const Op* a) {
    return llvm::any_of(second, [&](const Op* b) {
      return a->is(Kind::Global) ? b->is(Kind::Global) && a->text == b->text : a == b && a->is(Kind::Opaque);
    });
  });
}

// The ops that surely run before the claim, and never after it.
llvm::DenseSet<const Op*> opsBefore(const Op* claim) {
  llvm::DenseSet<const Op*> earlier;
  for (const Op* op = claim; op; op = op->parent->parent) {
    if (op->repeats()) earlier.clear();
    for (const Op* each : llvm::make_range(op->parent->ops.begin(), llvm::find(op->parent->ops, op))) {
      earlier.insert(each);
      for (const Block* nested : each->blocks) walk(nested, [&](const Op* inner) { earlier.insert(inner); });
    }
  }
  return earlier;
}

// For a global, or a handle from another library. It may change if later code writes it or is handed it to write, and
// it ends with any local object that gave it out, as a string does its characters.
bool outsideMemoryStays(const Op* claim, const PointsTo& pointsTo) {
  Origins origins;
  if (isReadInPlace(claim)) addOrigins(claim->operands[1], pointsTo, origins);
  pointsTo.forEachReachable(claim->operands[1], claim->imm, [&](const Object& object, const Cell& cell) {
    if (!object.isCollapsed()) addOriginsOf(cell, pointsTo, origins);
  });
  const auto isLocal = [&](const Value* x) {
    return llvm::any_of(pointsTo.of(x), [](Place place) { return !place.object->isCollapsed(); });
  };
  bool stays = llvm::none_of(origins, [&](const Op* op) {
    return op->is(Kind::Opaque) && op->has(Flag::Contained) && llvm::any_of(op->operands, isLocal);
  });
  const llvm::DenseSet<const Op*> earlier = opsBefore(claim);
  pointsTo.forEachOp([&](const Op* op) {
    if (earlier.contains(op) || isOnWayToThrow(op)) return;
    Origins written;
    if (op->effect() == Effect::Write) addOrigins(op->address(), pointsTo, written);
    if (op->is(Kind::Opaque) && !op->has(Flag::Pure))
      for (const auto [operand, bytes] : llvm::zip(op->operands, op->numbers))
        if (bytes > 0) addOrigins(operand, pointsTo, written);
    stays &= !shareAnOrigin(origins, written);
  });
  return stays;
}

bool staysAsItIs(const Op* claim, Place place, const PointsTo& pointsTo, const Reloading& reloading) {
  const Object* object = place.object;
  if (object->origin == Object::Unknown)
    return (!isReadInPlace(claim) || rootOf(claim->operands[1])->definedBy(Kind::Global)) &&
           outsideMemoryStays(claim, pointsTo);
  if (object->origin == Object::Data) return object->cells.at(0).writers.empty();
  return reloading.isUnchanged(claim, place, claim) && llvm::all_of(object->cells, [&](const auto& cell) {
           return reloading.isUnchanged(claim, {place.object, cell.first}, claim);
         });
}

} // namespace

void keepRuleArguments(const PointsTo& pointsTo, const Activity& activity, Reloading& reloading, bool mayReadData,
                       Diagnostics& diagnostics) {
  pointsTo.forEachOp([&](Op* claim) {
    if (!claim->is(Kind::RequireLasting) || !activity.hasShadow(claim->operands[0])) return;
    const Places places = placesRead(claim, pointsTo);
    const bool stays =
        llvm::all_of(places, [&](Place place) { return staysAsItIs(claim, place, pointsTo, reloading); });
    const bool readsData = llvm::any_of(places, [](Place place) { return place.object->origin == Object::Data; });
    if (stays && (mayReadData || !readsData)) {
      for (const Place place : places) reloading.keep(place, claim);
    } else if (!stays && !isReadInPlace(claim)) {
      diagnostics.error(claim->location, claim->refusal->message);
    } else {
      claim->set(Flag::Contained)->set(Flag::Repeatable)->kind = Kind::Opaque;
      claim->numbers = {0, 0};
    }
  });
}

} // namespace sgc
