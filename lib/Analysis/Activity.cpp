#include "Analysis/Activity.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

Activity::Activity(const PointsTo& pointsTo) : Flow(pointsTo) {
  for (const Object& object : pointsTo.objects())
    if (object.origin == Object::Parameter || object.origin == Object::Shards) mark(&object.cells.at(0), &parameter);
  pointsTo.forEachOp([&](const Op* op) {
    if (isNullable(op)) nullTangents.insert(op->operands[0]);
    if (const Message* message = op->as<Message>()) messages.push_back(message);
  });
  findStoppedLoads();
  solve();
  for (bool grew = true; grew;) {
    grew = false;
    for (const Object& object : pointsTo.objects())
      for (const auto& [offset, cell] : object.cells)
        if (!object.isOutside() &&
            (cells.contains(&cell) || llvm::any_of(cell.targets, [&](Place to) { return hasShadow(to.object); })))
          grew |= shadowed.insert(&object).second;
    // A spare shadow costs less than checking a pointer that may lead to either for null.
    pointsTo.forEach<Load>([&](const Load* op) {
      if (!hasShadow(op->address())) return;
      for (const Place place : pointsTo.of(op->address()))
        if (!place.object->isCollapsed() && place.object->escaped.empty() && !place.object->isAdopted())
          grew |= shadowed.insert(place.object).second;
    });
  }
  pointsTo.forEach<NativeCall>([&](const NativeCall* call) {
    for (const HandedArgument& argument : call->handed())
      if (argument.isWritable() && !argument.isOpaque && hasShadow(argument.value))
        pointsTo.forEachReachable(pointsTo.reachOf(call, argument), [&](const Object& object, const Cell& cell) {
          if (isActive(cell) && canBeFilledNatively(object)) filledNatively.insert(object.site);
        });
  });
}

bool Activity::canBeFilledNatively(const Object& object) const {
  const auto holdsShadowPointer = [&](const auto& each) {
    return llvm::any_of(each.second.targets, [&](Place target) { return hasShadow(target.object); });
  };
  return object.site && object.site->is<Allocate>() && llvm::none_of(object.cells, holdsShadowPointer);
}

void Activity::findStoppedLoads() {
  pointsTo.forEach<StopGradient>([&](const StopGradient* op) {
    if (const Load* load = op->input()->definedBy<Load>()) stoppedLoads.insert(load);
  });
  const auto noteUses = [&](llvm::ArrayRef<Value*> uses) {
    for (const Value* use : uses) stoppedLoads.erase(use->op);
  };
  if (stoppedLoads.empty()) return;
  for (const Function* function : pointsTo.functions()) noteUses(function->body->yields);
  pointsTo.forEachOp([&](const Op* op) {
    if (!op->is<StopGradient>()) noteUses(op->operands);
    for (const Block* block : op->blocks) noteUses(block->yields);
  });
}

void Activity::visit(const Op* op) {
  if (stoppedLoads.contains(op)) return;
  if (const Message* message = op->as<Message>()) return markOutputs(op, mayReceiveDerivative(message) ? op : nullptr);
  followTransfers(op);
  if (ofInputs(op) || (pointsTo.mayYetBeLowered(op) && isGivenDerivative(op->as<ForeignCall>()))) markOutputs(op, op);
}

bool Activity::sendsDerivative() const {
  return llvm::any_of(messages, [&](const Message* sender) { return ofInputs(sender) != nullptr; });
}

bool Activity::mayReceiveDerivative(const Message* message) const {
  return llvm::any_of(messages, [&](const Message* sender) { return sender->mayReach(*message) && ofInputs(sender); });
}

bool Activity::hasShadow(const Value* pointer) const {
  return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return hasShadow(place.object); });
}

bool Activity::mayPointToData(const Value* pointer) const {
  return nullTangents.contains(pointer) ||
         llvm::any_of(pointsTo.of(pointer), [&](Place place) { return !hasShadow(place.object); });
}

bool Activity::holdsRealsAndPointers(const Value* pointer, Type type) const {
  bool holdsReals = false, holdsPointers = false;
  pointsTo.forEachOverlapping(pointer, type, [&](const Cell& cell) {
    holdsReals |= isActive(cell) && llvm::any_of(cell.types, [](Type each) { return each.isReal(); });
    holdsPointers |= llvm::any_of(cell.targets, [&](Place target) { return hasShadow(target.object); });
  });
  return holdsReals && holdsPointers;
}

bool Activity::isGivenDerivative(const ForeignCall* call) const {
  return (!call->traits().observer && ofAny(call->operands)) ||
         llvm::any_of(call->handed(), [&](const HandedArgument& each) {
           return each.bytes != 0 && !each.isOpaque && within(each.value, each.bytes);
         });
}

} // namespace sgc
