#include "AD/Outside.h"

#include "Analysis/Aliasing.h"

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

bool isOrdinaryMemory(const Object* object) { return !object->isCollapsed() && !object->site->is(Kind::Adopt); }

} // namespace

llvm::StringRef runtimeValueType(const Op* op, unsigned position) {
  const llvm::StringRef type = position < op->types.size() ? op->types[position] : "";
  const auto isNamed = [&](llvm::StringRef name) { return type.starts_with(("::shardgrad::" + name).str()); };
  const bool isKnown =
      op->is(Kind::Opaque) || llvm::any_of(std::array{"Sharded<", "Rows<", "Layout", "detail::TaskPlan"}, isNamed);
  return isKnown ? type : "";
}

Outside::Outside(const PointsTo& pointsTo, const Reloading& reloading, llvm::ArrayRef<const Op*> loops)
    : Flow(pointsTo), reloading(reloading) {
  for (const Op* loop : loops)
    BodyContents(loop).forEachOp([&](const Op* op) {
      if (!isOnWayToThrow(op)) loopsAround[op].push_back(loop);
    });
  pointsTo.forEachOp([&](const Op* stage) {
    if (!stage->is(Kind::Stage)) return;
    const BodyContents contents(stage);
    contents.forEachOp([&](const Op* op) {
      if (llvm::is_contained(loops, op)) stagesAround[op].emplace_back(stage, contents);
    });
  });
  solve();
}

// A loop within a body has its own tape, so what the body captures cannot be part of its state.
bool Outside::mayChange(const Op* op, Place place) const {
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

bool Outside::holds(const Op* op, Value* pointer, std::int64_t bytes) const {
  if (elementsOf(pointer)) return false;
  const bool writes = op->effect() == Effect::Write && pointer == op->address();
  return llvm::any_of(pointsTo.of(pointer), [&](Place place) {
    if (place.object->origin == Object::Unknown) return of(pointer) != nullptr;
    if (writes ? place.object->origin == Object::Data : mayChange(op, place)) return true;
    const auto [first, last] = rangeAt(place, bytes);
    const auto ranges = lost.find(place.object);
    return ranges != lost.end() && llvm::any_of(ranges->second, [first = first, last = last](Range range) {
             return range.first < last && first < range.second;
           });
  });
}

bool Outside::isHanded(const Op* op, unsigned position) const {
  Value* operand = op->operands[position];
  const std::int64_t bytes = std::abs(op->numbers[position]);
  const auto isData = [](Place place) { return place.object->origin == Object::Data; };
  if (op->is(Kind::Opaque) && op->numbers[position] > 0 && llvm::any_of(pointsTo.of(operand), isData)) return true;
  // A container's elements never change, and a copy of it keeps them alive.
  if (!runtimeValueType(op, position).empty()) return holds(op, operand, bytes);
  bool found = holds(op, operand, bytes);
  pointsTo.forEachReachable(operand, bytes, [&](const Object&, const Cell& cell) {
    found |= cells.contains(&cell) || llvm::any_of(cell.targets, [&](Place target) {
               return lost.contains(target.object) || mayChange(op, target);
             });
  });
  return found;
}

bool Outside::runsOnce(const Op* op) const {
  switch (op->kind) {
  case Kind::Store:
  case Kind::Accumulate: return holds(op, op->address(), op->accessType().size());
  case Kind::Contract: return holds(op, op->address(), op->imm);
  case Kind::New:
  case Kind::Delete: {
    const Value* memory = op->is(Kind::New) ? op->result() : op->address();
    return llvm::any_of(pointsTo.of(memory), [&](Place place) {
      return owns(place.object) || place.object->origin == Object::Data || (place.object->isOutside() && of(memory));
    });
  }
  case Kind::Opaque:
    if (!op->has(Flag::Repeatable) && !(op->has(Flag::Pure) && op->has(Flag::Contained))) return true;
    return llvm::any_of(llvm::seq<unsigned>(op->operands.size()), [&](unsigned k) {
      return (op->numbers[k] > 0 || runtimeValueType(op, k).empty()) && isHanded(op, k);
    });
  default: return false;
  }
}

void Outside::lose(Place place, std::int64_t bytes) {
  if (!isOrdinaryMemory(place.object)) return;
  const Range range = rangeAt(place, bytes);
  if (llvm::is_contained(lost[place.object], range)) return;
  lost[place.object].push_back(range);
  changed = true;
  for (const auto& [offset, cell] : place.object->cells)
    if (range.first <= offset && offset < range.second)
      for (const Place target : cell.targets) loseAll(target.object);
}

void Outside::loseAll(const Object* object) {
  if (isOrdinaryMemory(object) && owned.insert(object).second)
    lose({const_cast<Object*>(object), 0}, PointsTo::wholeObject);
}

void Outside::visitOpaque(const Op* op) {
  if (isOnWayToThrow(op) || !runsOnce(op)) return;
  for (const Value* result : op->results)
    if (result->type.isPointer()) mark(result, op);
  if (op->has(Flag::Repeatable) && !isReplayed(op)) return;
  for (const auto [k, operand, bytes] : llvm::enumerate(op->operands, op->numbers)) {
    const bool canBeCopied = !runtimeValueType(op, k).empty() || (k == 0 && op->has(Flag::Constructs));
    if (bytes == 0 || (canBeCopied && (bytes < 0 || !isReplayed(op)))) continue;
    if (bytes < 0 && op->has(Flag::Repeatable)) continue;
    for (const Place place : pointsTo.of(operand)) lose(place, std::abs(bytes));
  }
}

void Outside::visit(const Op* op) {
  forEachTransfer(op, [&](const Value* from, const Value* to) { mark(to, of(from)); });
  if (op->is(Kind::Opaque)) return visitOpaque(op);
  if (op->effect() == Effect::Write) {
    const Value* stored = op->is(Kind::Store) ? op->operands[1] : nullptr;
    if (stored) markTargets(op->address(), of(stored));
    if (!runsOnce(op)) return;
    for (const Place place : pointsTo.of(op->address()))
      op->is(Kind::Delete) ? loseAll(place.object) : lose(place, stored ? stored->type.size() : 1);
    for (const Place place : stored ? pointsTo.of(stored) : Places()) loseAll(place.object);
  }
  if (op->results.size() != 1 || !op->result()->type.isPointer() || op->is(Kind::Elements)) return;
  if (op->is(Kind::Global)) mark(op->result(), op->has(Flag::Constant) ? nullptr : op);
  else if (op->is(Kind::Load)) mark(op->result(), holds(op, op->address(), 8) ? op : at(op->address()));
  else if (op->effect() == Effect::None) mark(op->result(), ofAny(op->operands));
}

} // namespace sgc
