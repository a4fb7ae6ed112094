#include "AD/Reverse/KeepRuleArguments.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace sgc {
namespace {

Places placesRead(const RequireUnchanged* claim, const PointsTo& pointsTo) {
  Places places = claim->includesObject ? pointsTo.of(claim->object()) : Places();
  pointsTo.forEachReachable(claim->object(), claim->bytes,
                            [&](const Object&, const Cell& cell) { llvm::append_range(places, cell.targets); });
  return places;
}

// The pointers from globals and from native code that a pointer may have come from.
using Origins = llvm::SetVector<const Op*>;

void addOrigins(Value* pointer, const PointsTo& pointsTo, Origins& origins);

void addOriginsOf(const Cell& cell, const PointsTo& pointsTo, Origins& origins) {
  for (const Op* writer : cell.writers)
    if (const Store* store = writer->as<Store>()) addOrigins(store->value(), pointsTo, origins);
}

void addOrigins(Value* pointer, const PointsTo& pointsTo, Origins& origins) {
  const Op* op = pointer->type.isPointer() && !pointer->isConstant() ? rootOf(pointer)->op : nullptr;
  if (!op || !origins.insert(op)) return;
  if (op->is<Select>() || op->effect() == Effect::Nested) {
    for (Value* operand : op->operands) addOrigins(operand, pointsTo, origins);
    for (const Block* block : op->blocks)
      for (Value* yield : block->yields) addOrigins(yield, pointsTo, origins);
  }
  const Load* load = op->as<Load>();
  if (!load) return;
  for (const Place place : pointsTo.of(load->address())) {
    if (place.object->origin == Object::Unknown) addOrigins(load->address(), pointsTo, origins);
    else if (const Cell* cell = PointsTo::cellAt(place)) addOriginsOf(*cell, pointsTo, origins);
  }
}

bool shareAnOrigin(const Origins& first, const Origins& second) {
  return llvm::any_of(first, [&](const Op* a) {
    return llvm::any_of(second, [&](const Op* b) {
      const GlobalVariable *x = a->as<GlobalVariable>(), *y = b->as<GlobalVariable>();
      return x && y ? x->name == y->name : a == b && a->is<ForeignCall>();
    });
  });
}

// The ops that surely run before the claim, and never after it.
llvm::DenseSet<const Op*> opsBefore(const RequireUnchanged* claim) {
  llvm::DenseSet<const Op*> earlier;
  for (const Op* op = claim; op; op = op->parent->parent) {
    if (repeats(op)) earlier.clear();
    for (const Op* each : llvm::make_range(op->parent->ops.begin(), llvm::find(op->parent->ops, op))) {
      earlier.insert(each);
      for (const Block* nested : each->blocks) walk(nested, [&](const Op* inner) { earlier.insert(inner); });
    }
  }
  return earlier;
}

// For a global, or a handle from another library. It may change if later code writes it or is handed it to write, and
// it ends with any local object that gave it out, as a string does its characters.
bool outsideMemoryStays(const RequireUnchanged* claim, const PointsTo& pointsTo) {
  Origins origins;
  if (claim->includesObject) addOrigins(claim->object(), pointsTo, origins);
  pointsTo.forEachReachable(claim->object(), claim->bytes, [&](const Object& object, const Cell& cell) {
    if (!object.isCollapsed()) addOriginsOf(cell, pointsTo, origins);
  });
  const auto isLocal = [&](const Value* x) {
    return llvm::any_of(pointsTo.of(x), [](Place place) { return !place.object->isCollapsed(); });
  };
  bool stays = llvm::none_of(
      origins, [&](const Op* op) { return traitsOf(op).contained && llvm::any_of(op->operands, isLocal); });
  const llvm::DenseSet<const Op*> earlier = opsBefore(claim);
  pointsTo.forEachOp([&](const Op* op) {
    if (earlier.contains(op) || isOnWayToThrow(op)) return;
    Origins written;
    for (Value* pointer : op->writtenPointers()) addOrigins(pointer, pointsTo, written);
    if (const ForeignCall* call = op->as<ForeignCall>(); call && !call->traits().pure)
      for (const HandedArgument& argument : call->handed())
        if (argument.isWritable()) addOrigins(argument.value, pointsTo, written);
    stays &= !shareAnOrigin(origins, written);
    // A pointer that native code gives out may be the one that a handle hides.
    if (claim->includesObject && !traitsOf(op).threadSafe)
      stays &= llvm::none_of(written, [](const Op* origin) { return origin->is<ForeignCall>(); });
  });
  return stays;
}

bool staysAsItIs(const RequireUnchanged* claim, Place place, const PointsTo& pointsTo, const Reloading& reloading) {
  const Object* object = place.object;
  if (object->origin == Object::Unknown)
    return (!claim->includesObject || rootOf(claim->object())->definedBy<Global>()) &&
           outsideMemoryStays(claim, pointsTo);
  if (object->origin == Object::Data)
    return object->cells.at(0).writers.empty() && (!claim->includesObject || outsideMemoryStays(claim, pointsTo));
  return reloading.isUnchanged(claim, place, claim) && llvm::all_of(object->cells, [&](const auto& cell) {
           return reloading.isUnchanged(claim, {place.object, cell.first}, claim);
         });
}

} // namespace

void keepRuleArguments(const PointsTo& pointsTo, const Activity& activity, Reloading& reloading, bool mayReadData,
                       Diagnostics& diagnostics) {
  pointsTo.forEach<RequireUnchanged>([&](RequireUnchanged* claim) {
    if (!activity.hasShadow(claim->ruleResult())) return;
    const Places places = placesRead(claim, pointsTo);
    const bool stays =
        llvm::all_of(places, [&](Place place) { return staysAsItIs(claim, place, pointsTo, reloading); });
    const bool readsData = llvm::any_of(places, [](Place place) { return place.object->origin == Object::Data; });
    if (stays && (mayReadData || !readsData)) {
      for (const Place place : places) reloading.keep(place, claim);
    } else if (!stays && !claim->includesObject) {
      diagnostics.error(claim->location, claim->message.str());
    } else {
      claim->checksCopy = true;
    }
  });
}

} // namespace sgc
