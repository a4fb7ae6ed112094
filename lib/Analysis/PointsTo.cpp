#include "Analysis/PointsTo.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

#include <limits>

namespace sgc {
namespace {

std::pair<std::int64_t, std::int64_t> byteRange(Place place, std::int64_t bytes) {
  if (bytes == PointsTo::wholeObject || place.object->isCollapsed())
    return {0, std::numeric_limits<std::int64_t>::max()};
  return {place.offset, place.offset + bytes};
}

} // namespace

void forEachTransfer(const Op* op, llvm::function_ref<void(const Value*, const Value*)> flow) {
  const auto pairUp = [&](llvm::ArrayRef<Value*> from, llvm::ArrayRef<Value*> to) {
    for (const auto [source, target] : llvm::zip(llvm::reverse(from), llvm::reverse(to))) flow(source, target);
  };
  if (op->is(Kind::Call)) {
    pairUp(op->operands, op->callee->body->arguments);
    pairUp(op->callee->body->yields, op->results);
  }
  for (const Block* block : op->blocks) pairUp(block->yields, op->results);
  if (!op->isLoop()) return;
  const auto carried = llvm::ArrayRef(op->body()->arguments).take_back(op->results.size());
  pairUp(op->operands, carried);
  pairUp(op->operands, op->results);
  pairUp(op->body()->yields, carried);
}

bool Object::hasEscaped(std::int64_t offset) const {
  return origin == Unknown ||
         llvm::any_of(escaped, [&](const auto& range) { return range.first <= offset && offset < range.second; });
}

PointsTo::PointsTo(Function* entry)
    : reachable(reachableFrom(entry)), data(addObject(Object::Data)), constants(addObject(Object::Constants)),
      unknown(addObject(Object::Unknown)) {
  for (const auto [position, argument] : llvm::enumerate(entry->body->arguments)) {
    const bool isDifferentiable = position < entry->differentiable.size() && entry->differentiable[position];
    Object* object = isDifferentiable ? addObject(Object::Parameter) : data;
    if (isDifferentiable) object->shards = addObject(Object::Shards);
    point(argument, {{object, 0}});
  }
  do {
    changed = false;
    for (const Function* function : reachable) {
      current = function;
      walk(function->body, [&](const Op* op) { visit(op); });
    }
    for (Object& object : allObjects)
      for (const auto& [offset, cell] : object.cells)
        if (object.hasEscaped(offset) || object.isOutside())
          for (const Place target : cell.targets) escape(target, wholeObject);
  } while (changed);
}

void PointsTo::forEachOp(llvm::function_ref<void(Op*)> visit) const {
  for (const Function* function : reachable) walk(function->body, visit);
}

Object* PointsTo::addObject(Object::Origin origin, const Op* site) {
  Object* object = &allObjects.emplace_back(Object{origin, site, current, static_cast<unsigned>(allObjects.size())});
  if (object->isCollapsed()) object->cells[0].targets = {{object, 0}};
  return object;
}

Cell& PointsTo::touch(Place place) { return place.object->cells[place.offset]; }

const Cell* PointsTo::cellAt(Place place) {
  const auto found = place.object->cells.find(place.offset);
  return found == place.object->cells.end() ? nullptr : &found->second;
}

void PointsTo::include(Places& into, const Places& from) {
  for (const Place place : from)
    if (!llvm::is_contained(into, place)) {
      into.push_back(place);
      changed = true;
    }
}

void PointsTo::point(const Value* pointer, const Places& targets) {
  if (pointer->type.isPointer()) include(places[pointer], targets);
}

void PointsTo::escape(Place place, std::int64_t bytes) {
  const auto range = byteRange(place, bytes);
  if (place.object->isOutside() || llvm::is_contained(place.object->escaped, range)) return;
  place.object->escaped.push_back(range);
  changed = true;
}

void PointsTo::deriveAddress(const Op* op) {
  Places targets;
  for (const Place place : of(op->operands[0])) {
    Object* object = place.object;
    if (op->is(Kind::Elements) && object->shards) {
      targets.push_back({object->shards, 0});
    } else if (op->is(Kind::DataOnly) && op->imm != wholeObject && object->isCollapsed() && !object->isOutside()) {
      targets.push_back({object->origin == Object::Parameter ? data : unknown, 0});
    } else if (object->isCollapsed()) {
      targets.push_back(place);
    } else {
      // A field outside the object belongs to another target of an imprecise pointer.
      const std::int64_t offset = place.offset + (op->is(Kind::Field) ? op->imm : 0);
      if (offset >= 0 && offset <= object->site->imm) targets.push_back({object, offset});
      for (const std::int64_t further : op->numbers)
        if (offset + further < object->site->imm) targets.push_back({object, offset + further});
    }
  }
  point(op->result(), targets);
}

void PointsTo::visitMemory(const Op* op) {
  for (const Place place : of(op->address())) {
    Cell& cell = touch(place);
    if (op->is(Kind::Load)) {
      point(op->result(), cell.targets);
      if (place.object->hasEscaped(place.offset)) point(op->result(), {{unknown, 0}});
      continue;
    }
    if (!llvm::is_contained(cell.writers, op)) cell.writers.push_back(op);
    if (op->is(Kind::Store)) include(cell.targets, of(op->operands[1]));
  }
}

void PointsTo::visit(const Op* op) {
  forEachTransfer(op, [&](const Value* from, const Value* to) { point(to, of(from)); });
  switch (op->kind) {
  case Kind::Local:
  case Kind::Scratch:
  case Kind::Reserve:
  case Kind::New:
  case Kind::Adopt:
  case Kind::Primitive:
    if (of(op->result()).empty())
      point(op->result(), {{addObject(op->is(Kind::Primitive) ? Object::Result : Object::Allocation, op), 0}});
    break;
  case Kind::Global: point(op->result(), {{op->has(Flag::Constant) ? constants : unknown, 0}}); break;
  case Kind::Select:
    for (const unsigned side : {1, 2}) point(op->result(), of(op->operands[side]));
    break;
  case Kind::Index:
  case Kind::Field:
  case Kind::Adjacent:
  case Kind::DataOnly:
  case Kind::Varying:
  case Kind::Elements: deriveAddress(op); break;
  case Kind::Load:
  case Kind::Store:
  case Kind::Accumulate:
  case Kind::Contract: visitMemory(op); break;
  case Kind::Opaque:
    if (op->has(Flag::Recalls)) return point(op->result(), of(op->operands[0]));
    for (unsigned k = 0; k < op->operands.size(); ++k)
      for (const auto [place, bytes] : handedTo(op, k)) {
        touch(place); // so that what only opaque code reads and writes can be marked too
        if (bytes != 0) escape(place, bytes);
      }
    if (!op->text.empty() && !op->results.empty()) point(op->result(), {{unknown, 0}});
    break;
  default: break;
  }
}

void PointsTo::forEachReachable(const Value* pointer, std::int64_t bytes,
                                llvm::function_ref<void(const Object&, const Cell&)> visit) const {
  llvm::SmallVector<Extent> extents;
  for (const Place place : of(pointer)) extents.push_back({place, bytes});
  forEachReachable(extents, visit);
}

llvm::SmallVector<Extent> PointsTo::handedTo(const Op* op, unsigned k) const {
  llvm::SmallVector<Extent> extents;
  const std::int64_t bytes = std::abs(op->numbers[k]);
  for (const Place place : of(op->operands[k])) {
    extents.push_back({place, bytes});
    if (!op->has(Flag::CastsDown) || place.object->isCollapsed() || !place.object->site->layout) continue;
    for (const ObjectLayout::Base& base : place.object->site->layout->bases)
      if (base.offset == place.offset && base.size == bytes)
        extents.push_back({{place.object, base.derivedOffset}, base.derivedSize});
  }
  return extents;
}

void PointsTo::forEachReachable(llvm::ArrayRef<Extent> extents,
                                llvm::function_ref<void(const Object&, const Cell&)> visit) const {
  llvm::SmallPtrSet<const Object*, 8> seen;
  llvm::SmallVector<Extent> work(extents);
  while (!work.empty()) {
    const auto [place, size] = work.pop_back_val();
    const auto [first, last] = byteRange(place, size);
    const auto& cells = place.object->cells;
    for (auto each = cells.lower_bound(first); each != cells.end() && each->first < last; ++each) {
      visit(*place.object, each->second);
      for (const Place target : each->second.targets)
        if (seen.insert(target.object).second) work.push_back({target, wholeObject});
    }
  }
}

} // namespace sgc
