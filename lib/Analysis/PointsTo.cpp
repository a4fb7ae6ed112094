#include "Analysis/PointsTo.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

#include <limits>

namespace sgc {
namespace {

ByteRange byteRange(Place place, std::int64_t bytes) {
  if (bytes == PointsTo::wholeObject || place.object->isCollapsed() || place.object->isFlat)
    return {0, std::numeric_limits<std::int64_t>::max()};
  return {place.offset, place.offset + bytes};
}

bool covers(llvm::ArrayRef<ByteRange> ranges, std::int64_t offset) {
  return llvm::any_of(ranges, [&](ByteRange range) { return range.first <= offset && offset < range.second; });
}

// Whether it casts a void* back to the only type that pointers to the place are known to have had.
bool restoresType(const Retype& op, Place place) {
  bool isKnown = false;
  for (const auto& [offset, type] : place.object->erasedTypes) {
    if (offset == place.offset && type != op.to) return false;
    isKnown |= offset == place.offset;
  }
  return isKnown && op.from.name.empty() && place.offset + op.to.size <= place.object->allocation()->size;
}

bool keeps(const Narrow& op, Place place) {
  const Object* object = place.object;
  if (op.size != 0)
    return object->isCollapsed() || object->isFlat || (place.offset == 0 && object->allocation()->size % op.size == 0);
  const Cell* table = PointsTo::cellAt(place);
  const auto isIt = [&](Place target) {
    return target.object->code() && target.object->code()->identity == op.identity;
  };
  return (op.keepsForeign && PointsTo::isForeign(place)) || (table && llvm::any_of(table->targets, isIt));
}

} // namespace

bool Object::hasEscaped(std::int64_t offset) const { return origin == Unknown || covers(escaped, offset); }
bool Object::isRepointed(std::int64_t offset) const { return origin == Unknown || covers(repointed, offset); }

PointsTo::PointsTo(Function* entry, Purpose purpose)
    : purpose(purpose),
      reachable(reachableFrom(entry, purpose == Purpose::Linking ? Unwinding::Included : Unwinding::LeftOut)) {
  for (const auto [position, argument] : llvm::enumerate(entry->body->arguments)) {
    const bool isDifferentiable = position < entry->differentiable.size() && entry->differentiable[position];
    Object* object = isDifferentiable ? addObject(Object::Parameter) : data;
    if (isDifferentiable) object->shards = addObject(Object::Shards);
    point(argument, {{object, 0}});
  }
  const auto ofArguments = places;
  do {
    places = ofArguments;
    solve([&] {
      for (const Function* function : reachable) {
        current = function;
        walk(function->body, [&](const Op* op) { visit(op); });
      }
    });
  } while (flattenReinterpreted());
}

// Through another type, one byte may be a field to some pointers and an element to others. Returns whether the analysis
// must start again.
bool PointsTo::flattenReinterpreted() {
  bool found = false;
  forEach<Retype>([&](const Retype* op) {
    for (const Place place : op->to.name.empty() ? Places() : of(op->base())) {
      Object* object = place.object;
      if (!object->isCollapsed() && !restoresType(*op, place)) found |= !std::exchange(object->isFlat, true);
    }
  });
  if (!found) return false;
  for (Object& object : allObjects) {
    object.cells.clear(), object.escaped.clear(), object.repointed.clear(), object.erasedTypes.clear();
    if (object.isCollapsed()) object.cells[0].targets = {{&object, 0}};
  }
  return true;
}

PointsTo PointsTo::within(llvm::ArrayRef<const Stage*> stages) {
  return {Scope::Bodies, llvm::map_to_vector(stages, [](const Stage* stage) -> const Block* { return stage->body(); })};
}

PointsTo::PointsTo(Scope scope, llvm::ArrayRef<const Block*> blocks) : scope(scope) {
  std::vector<const Op*> ops; // those that have to do with pointers
  const auto isPointer = [](const Value* value) { return value->type.isPointer(); };
  const auto collect = [&](const Op* op) {
    if (const Pop* pop = op->as<Pop>(); pop && scope == Scope::Bodies) pops[pop->pair].push_back(pop);
    if (llvm::any_of(op->operands, isPointer) || llvm::any_of(op->results, isPointer)) ops.push_back(op);
  };
  for (const Block* block : blocks) {
    (scope == Scope::Bodies ? walkUnlessThrown : walk)(block, collect);
    for (const Value* argument : block->arguments) point(argument, {{unknown, 0}});
    if (scope == Scope::Bodies)
      forEachUse(const_cast<Block*>(block), [&](Value*& use, Block*) {
        if (!use->isConstant() && !isInside(use, block->parent)) point(use, {{unknown, 0}});
      });
  }
  solve([&] {
    for (const Op* op : ops) visitPart(op);
    for (const Block* block : blocks)
      for (const Value* yield : block->yields) escapeAll(yield);
  });
}

void PointsTo::solve(llvm::function_ref<void()> visitAll) {
  do {
    changed = false;
    visitAll();
    for (Object& object : allObjects)
      for (const auto& [offset, cell] : object.cells)
        if (object.isRepointed(offset) || object.isOutside())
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

Object* PointsTo::objectOf(const Op* site, Object::Origin origin) {
  Object*& object = origin == Object::Code ? byIdentity[site->as<CodeAddress>()->identity] : bySite[site];
  return object = object ? object : addObject(origin, site);
}

bool PointsTo::isForeign(Place object) {
  const Cell* table = cellAt(object);
  return object.object->isCollapsed() || object.object->isRepointed(object.offset) ||
         (table &&
          llvm::any_of(table->targets, [](Place target) { return target.object->origin == Object::Supplied; }));
}

void PointsTo::forEachOverlapping(const Value* pointer, Type type, llvm::function_ref<void(const Cell&)> visit) const {
  for (const Place place : of(pointer)) {
    if (place.object->isCollapsed()) continue;
    const auto& cells = place.object->cells;
    for (auto each = cells.lower_bound(place.offset - 15);
         each != cells.end() && each->first < place.offset + type.size(); ++each)
      if (llvm::any_of(each->second.types, [&](Type held) { return place.offset < each->first + held.size(); }))
        visit(each->second);
  }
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

void PointsTo::escape(Place place, std::int64_t bytes, bool keepsPointers) {
  const ByteRange range = byteRange(place, bytes);
  const auto addTo = [&](std::vector<ByteRange>& ranges) {
    if (place.object->isOutside() || llvm::is_contained(ranges, range)) return;
    ranges.push_back(range);
    changed = true;
  };
  addTo(place.object->escaped);
  if (!keepsPointers) addTo(place.object->repointed);
}

void PointsTo::escapeAll(const Value* pointer) {
  for (const Place place : of(pointer)) escape(place, wholeObject);
}

void PointsTo::copy(const Value* from, const Value* to) {
  const Places targets = of(from);
  for (const Place place : targets) place.object->isIndirect = true;
  point(to, targets);
}

void PointsTo::deriveAddress(const Op* op) {
  const DataOnly* claim = op->as<DataOnly>();
  Places targets;
  for (const Place place : of(op->operands[0])) {
    Object* object = place.object;
    if (const Narrow* filter = op->as<Narrow>(); filter && scope == Scope::WholeCall && !keeps(*filter, place))
      continue;
    if (const Retype* cast = op->as<Retype>();
        cast && !cast->from.name.empty() && !object->isOutside() &&
        !llvm::is_contained(object->erasedTypes, std::pair(place.offset, cast->from)))
      object->erasedTypes.emplace_back(place.offset, cast->from);
    if (op->is<Elements>() && object->shards) {
      targets.push_back({object->shards, 0});
    } else if (claim && claim->bytes != wholeObject && object->isCollapsed() && !object->isOutside() &&
               object->origin != Object::Supplied) {
      targets.push_back({object->origin == Object::Parameter ? data : unknown, 0});
    } else if (object->isCollapsed() || object->isFlat) {
      targets.push_back(place);
    } else {
      const std::int64_t size = std::max<std::int64_t>(object->allocation()->size, 1);
      const auto reach = [&](std::int64_t offset, bool mayBeEnd) {
        // Over a whole call, a field outside the object belongs to another target of an imprecise pointer.
        if (scope != Scope::WholeCall) targets.push_back({object, (offset % size + size) % size});
        else if (offset >= 0 && offset < size + (mayBeEnd ? 1 : 0)) targets.push_back({object, offset});
      };
      reach(place.offset + (op->is<Field>() ? op->as<Field>()->offset : 0), true);
      if (const Adjacent* adjacent = op->as<Adjacent>())
        for (const std::int64_t further : adjacent->offsets) reach(place.offset + further, false);
      object->isIndirect |= !op->is<Index, Field, Adjacent>() && !onlyNarrows(op);
    }
  }
  point(op->result(), targets);
}

void PointsTo::visitAccess(const Op* op, const Access& access) {
  if (access.mode == Access::Free) return;
  for (const Place place : of(access.pointer)) {
    Cell& cell = touch(place);
    if (!llvm::is_contained(cell.types, access.type)) cell.types.push_back(access.type);
    if (access.mode != Access::Read) {
      if (!llvm::is_contained(cell.writers, op)) cell.writers.push_back(op);
      if (!access.scalar) continue;
      for (const Place target : of(access.scalar)) target.object->isIndirect = true;
      if (scope != Scope::WholeCall && place.object == unknown) escapeAll(access.scalar);
      else include(cell.targets, of(access.scalar));
    } else if (access.scalar) {
      point(access.scalar, cell.targets);
      if (place.object->isRepointed(place.offset)) point(access.scalar, {{unknown, 0}});
    }
  }
}

void PointsTo::visitLowerable(const NativeCall* call) {
  const Places own{{objectOf(call, Object::Supplied), 0}};
  for (const HandedArgument& argument : call->handed()) {
    for (const Place place : of(argument.value)) touch(place);
    if (!argument.isWritable() || argument.isOpaque) continue;
    llvm::SmallVector<Cell*> reached;
    forEachReachable(reachOf(call, argument), [&](const Object& object, const Cell& cell) {
      if (!object.isCollapsed()) reached.push_back(const_cast<Cell*>(&cell));
    });
    for (Cell* cell : reached) include(cell->targets, own);
  }
  if (!call->results.empty()) point(call->result(), own);
}

void PointsTo::visitForeign(const ForeignCall* call) {
  if (mayYetBeLowered(call)) return visitLowerable(call->as<NativeCall>());
  if (isRecall(call)) return point(call->result(), of(call->operands[1]));
  for (const HandedArgument& argument : call->handed())
    for (const auto [place, bytes] : reachOf(call, argument)) {
      touch(place); // so that what only foreign code reads and writes can be marked too
      if (bytes != 0) escape(place, bytes, argument.isOpaque || argument.keepsPointers);
    }
  if (!call->results.empty() && !isAlwaysError(call)) point(call->result(), {{unknown, 0}});
}

// Its type may have pointers to memory that it does not own. The result then has copies of those.
void PointsTo::passOnViews(const LinearPrimitive* op) {
  Places viewed;
  forEachReachable(op->operands[0], op->arguments[0].bytes, [&](const Object&, const Cell& cell) {
    llvm::copy_if(cell.targets, std::back_inserter(viewed), [](Place place) { return !place.object->isAdopted(); });
  });
  include(touch(of(op->result()).front()).targets, viewed);
}

Places PointsTo::changeable(Value* pointer) const {
  if (!elementsOf(pointer)) return of(pointer);
  const Load* load = rootOf(pointer)->definedBy<Load>();
  Places viewed = load ? of(pointer) : Places();
  const bool isPassedOn = llvm::any_of(viewed, [](Place place) {
    const LinearPrimitive* maker =
        place.object->origin == Object::Result ? place.object->site->as<LinearPrimitive>() : nullptr;
    return maker && maker->refusal;
  });
  llvm::erase_if(viewed, [&](Place place) {
    if (place.object->isCollapsed()) return !isPassedOn || !place.object->isOutside();
    const Stage* maker = enclosingStage(place.object->site->parent);
    return place.object->isAdopted() || (maker && !isInside(load->parent, maker));
  });
  return viewed;
}

void PointsTo::visit(const Op* op) {
  op->forEachTransfer([&](const Value* from, const Value* to) { copy(from, to); });
  for (const Access& access : op->effects().accesses) visitAccess(op, access);
  if (op->is<Allocation, Primitive>()) {
    point(op->result(), {{objectOf(op, op->is<Primitive>() ? Object::Result : Object::Allocation), 0}});
    if (const LinearPrimitive* primitive = op->as<LinearPrimitive>(); primitive && primitive->refusal)
      passOnViews(primitive);
  } else if (op->is<AddressOp, Varying, Elements>()) {
    deriveAddress(op);
  } else if (op->is<CodeAddress>()) {
    point(op->result(), {{objectOf(op, Object::Code), 0}});
  } else if (const Guard* guard = op->as<Guard>(); guard && purpose == Purpose::Linking) {
    copy(guard->object(), guard->destructor->body->arguments[0]);
  } else if (const Global* global = op->as<Global>()) {
    point(op->result(), {{global->isConstant() ? constants : unknown, 0}});
  } else if (const Select* choice = op->as<Select>()) {
    for (const Value* side : {choice->ifTrue(), choice->ifFalse()}) copy(side, op->result());
  } else if (const ForeignCall* call = op->as<ForeignCall>()) {
    visitForeign(call);
  }
}

// An op of one function or of some bodies.
void PointsTo::visitPart(const Op* op) {
  const Effects effects = op->effects();
  const DataOnly* claim = op->as<DataOnly>();
  // The bytes of a pointer may be copied as something else, and then cannot be followed.
  if ((claim && claim->bytes == wholeObject) || op->is<Retype>()) escapeAll(op->operands[0]);
  if (op->is<AddressOp, Varying, ThreadCopy>()) return deriveAddress(op);
  if (op->is<Allocate, Select, If, Loop>()) return visit(op);
  for (const Access& access : effects.accesses) {
    visitAccess(op, access);
    // All that one delete may free must come from one heap.
    if (access.mode == Access::Free && scope == Scope::Bodies && !isConfined(access.pointer)) escapeAll(access.pointer);
    for (const Place place : of(access.pointer))
      if (const Cell* cell = cellAt(place);
          cell && cell->types.size() > 1 && llvm::is_contained(cell->types, Scalar::Ptr))
        escape(place, wholeObject);
  }
  if (const Push* push = op->as<Push>(); push && scope == Scope::Bodies)
    for (const Pop* pop : popsOf(push))
      for (const auto [from, to] : llvm::zip(push->values(), pop->results)) copy(from, to);
  const bool listsAll = !effects.accesses.empty() && !effects.writesUnlisted;
  if (listsAll || comparesAddresses(op) || (op->is<TapeTransfer>() && scope == Scope::Bodies)) return;
  for (const Value* operand : op->operands) escapeAll(operand);
  for (const Value* result : op->results) point(result, {{unknown, 0}});
}

bool PointsTo::leadsOutside(const Value* pointer) const {
  return llvm::any_of(of(pointer), [](Place place) { return place.object->isOutside(); });
}

bool PointsTo::isConfined(const Value* pointer) const {
  return llvm::all_of(of(pointer),
                      [](Place place) { return !place.object->isOutside() && place.object->escaped.empty(); });
}

bool PointsTo::mayShareObject(const Value* first, const Value* second) const {
  const Places these = of(first), those = of(second);
  if (these.empty() || those.empty() || (leadsOutside(first) && !isConfined(second)) ||
      (leadsOutside(second) && !isConfined(first)))
    return true;
  return llvm::any_of(these,
                      [&](Place x) { return llvm::any_of(those, [&](Place y) { return x.object == y.object; }); });
}

void PointsTo::forEachReachable(const Value* pointer, std::int64_t bytes,
                                llvm::function_ref<void(const Object&, const Cell&)> visit) const {
  llvm::SmallVector<Extent> extents;
  for (const Place place : of(pointer)) extents.push_back({place, bytes});
  forEachReachable(extents, visit);
}

llvm::SmallVector<Extent> PointsTo::reachOf(const ExternalOp* op, const HandedArgument& argument) const {
  llvm::SmallVector<Extent> extents;
  const std::int64_t bytes = argument.bytes;
  for (const Place place : of(argument.value)) {
    extents.push_back({place, bytes});
    if (!op->castsDown || place.object->isCollapsed() || !place.object->allocation()->layout) continue;
    for (const ObjectLayout::Base& base : place.object->allocation()->layout->bases)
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

bool PointsTo::hasInnerRecords(const Object& object) const {
  bool found = object.isFlat;
  forEach<Index>([&](const Index* op) {
    found |= op->stride > Type(Scalar::F64).size() && op->stride < object.allocation()->size &&
             llvm::any_of(of(op->base()), [&](Place place) { return place.object == &object; });
  });
  return found;
}

} // namespace sgc
