#include "AD/Checkpoint/UnrestorableMemory.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/Twine.h>

#include <limits>

namespace sgc {
namespace {

std::pair<std::int64_t, std::int64_t> rangeAt(Place place, std::int64_t bytes) {
  if (bytes == PointsTo::wholeObject) return {0, std::numeric_limits<std::int64_t>::max()};
  return {place.offset, place.offset + bytes};
}

bool isOrdinaryMemory(const Object* object) { return !object->isCollapsed() && !object->isAdopted(); }

} // namespace

UnrestorableMemory::UnrestorableMemory(const PointsTo& pointsTo, const Reloading& reloading,
                                       llvm::ArrayRef<const Op*> loops)
    : Flow(pointsTo), reloading(reloading) {
  for (const Op* loop : loops)
    BodyContents(loop).forEachOp([&](const Op* op) {
      if (!isOnWayToThrow(op)) loopsAround[op].push_back(loop);
    });
  pointsTo.forEach<Stage>([&](const Stage* stage) {
    const BodyContents contents(stage);
    contents.forEachOp([&](const Op* op) {
      if (llvm::is_contained(loops, op)) stagesAround[op].emplace_back(stage, contents);
    });
  });
  solve();
}

// A loop within a body has its own tape, so what the body captures cannot be part of its state.
bool UnrestorableMemory::mayChange(const Op* op, Place place) const {
  const bool isData = place.object->origin == Object::Data;
  if (!isData && !isOrdinaryMemory(place.object)) return false;
  if (!isReplayed(op)) return isData && reloading.mayBeWritten(op);
  return llvm::any_of(loopsAround.find(op)->second, [&](const Op* loop) {
    if (isData) return !reloading.isUnchanged(op, place, loop);
    const auto stages = stagesAround.find(loop);
    return stages != stagesAround.end() && llvm::any_of(stages->second, [&](const auto& around) {
             const auto& [stage, contents] = around;
             return !contents.makes(place.object) && !reloading.isFused(stage) &&
                    !reloading.isUnchanged(stage, place, stage);
           });
  });
}

bool UnrestorableMemory::holds(const Op* op, Value* pointer, std::int64_t bytes) const {
  const bool writes = llvm::is_contained(op->writtenPointers(), pointer);
  return llvm::any_of(pointsTo.changeable(pointer), [&](Place place) {
    if (place.object->origin == Object::Unknown) return of(pointer) != nullptr;
    if (writes ? place.object->origin == Object::Data : mayChange(op, place)) return true;
    const auto [first, last] = rangeAt(place, bytes);
    const auto ranges = lost.find(place.object);
    return ranges != lost.end() && llvm::any_of(ranges->second, [first = first, last = last](Range range) {
             return range.first < last && first < range.second;
           });
  });
}

bool UnrestorableMemory::isHanded(const Op* op, const HandedArgument& argument) const {
  Value* operand = argument.value;
  const std::int64_t bytes = argument.bytes;
  const auto isData = [](Place place) { return place.object->origin == Object::Data; };
  if (op->is<ForeignCall>() && argument.isWritable() && llvm::any_of(pointsTo.of(operand), isData)) return true;
  // A container's elements never change, and a copy of it keeps them alive.
  if (argument.isRuntimeValue) return holds(op, operand, bytes);
  bool found = holds(op, operand, bytes);
  pointsTo.forEachReachable(operand, bytes, [&](const Object&, const Cell& cell) {
    found |= cells.contains(&cell) || llvm::any_of(cell.targets, [&](Place target) {
               return lost.contains(target.object) || mayChange(op, target);
             });
  });
  return found;
}

bool UnrestorableMemory::runsOnce(const Op* op) const {
  const auto isOthers = [&](const Value* memory) {
    return llvm::any_of(pointsTo.of(memory), [&](Place place) {
      return owns(place.object) || place.object->origin == Object::Data || (place.object->isOutside() && of(memory));
    });
  };
  if (isOnHeap(op)) return isOthers(op->result());
  if (const ForeignCall* call = op->as<ForeignCall>()) {
    const CallTraits traits = call->traits();
    if (!traits.repeatable && !(traits.pure && traits.contained)) return true;
    return llvm::any_of(call->handed(), [&](const HandedArgument& argument) {
      return (argument.isWritable() || !argument.isRuntimeValue) && isHanded(op, argument);
    });
  }
  return llvm::any_of(op->effects().accesses, [&](const Access& access) {
    return access.mode == Access::Free ? isOthers(access.pointer)
                                       : access.modifies() && holds(op, access.pointer, access.type.size());
  });
}

void UnrestorableMemory::lose(Place place, std::int64_t bytes) {
  if (!isOrdinaryMemory(place.object)) return;
  const Range range = rangeAt(place, bytes);
  if (llvm::is_contained(lost[place.object], range)) return;
  lost[place.object].push_back(range);
  changed = true;
  for (const auto& [offset, cell] : place.object->cells)
    if (range.first <= offset && offset < range.second)
      for (const Place target : cell.targets) loseAll(target.object);
}

void UnrestorableMemory::loseAll(const Object* object) {
  if (isOrdinaryMemory(object) && owned.insert(object).second)
    lose({const_cast<Object*>(object), 0}, PointsTo::wholeObject);
}

void UnrestorableMemory::visitForeign(const ForeignCall* call) {
  if (isOnWayToThrow(call) || !runsOnce(call)) return;
  for (const Value* result : call->results)
    if (result->type.isPointer()) mark(result, call);
  const CallTraits traits = call->traits();
  if (traits.repeatable && !isReplayed(call)) return;
  for (const HandedArgument& argument : call->handed()) {
    const bool canBeCopied = argument.isRuntimeValue || (argument.position == 0 && traits.constructs);
    const bool staysRestorable =
        argument.readOnly ? canBeCopied || traits.repeatable : canBeCopied && !isReplayed(call);
    if (argument.bytes == 0 || staysRestorable) continue;
    for (const Place place : pointsTo.of(argument.value)) lose(place, argument.bytes);
  }
}

void UnrestorableMemory::visitWrite(const Op* op, const Access& write) {
  const Value* stored = write.mode == Access::Write ? write.scalar : nullptr;
  if (stored) markTargets(write.pointer, of(stored));
  if (!runsOnce(op)) return;
  for (const Place place : pointsTo.of(write.pointer))
    write.mode == Access::Free ? loseAll(place.object) : lose(place, stored ? stored->type.size() : 1);
  for (const Place place : stored ? pointsTo.of(stored) : Places()) loseAll(place.object);
}

void UnrestorableMemory::visit(const Op* op) {
  followTransfers(op);
  if (const ForeignCall* call = op->as<ForeignCall>()) return visitForeign(call);
  for (const Access& access : op->effects().accesses)
    if (access.mode != Access::Read) visitWrite(op, access);
  if (op->results.size() != 1 || !op->result()->type.isPointer() || op->is<Elements>()) return;
  if (const Global* global = op->as<Global>()) mark(op->result(), global->isConstant() ? nullptr : op);
  else if (const Load* load = op->as<Load>())
    mark(op->result(), holds(op, load->address(), load->type().size()) ? op : at(load->address()));
  else if (op->isPure()) mark(op->result(), ofAny(op->operands));
}

} // namespace sgc
