#include "Analysis/ActivityInOrder.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// Without its conversions, and the test that keeps a loop from running a negative number of times.
const Value* plainCount(const Value* count) {
  if (const Cast* cast = count->definedBy<Cast>(); cast && cast->input()->type.isInteger())
    return plainCount(cast->input());
  const Select* choice = count->definedBy<Select>();
  const Lt* test = choice && choice->ifFalse()->integer() == 0 ? choice->condition()->definedBy<Lt>() : nullptr;
  const bool isClamp =
      test && test->left()->integer() == 0 && plainCount(test->right()) == plainCount(choice->ifTrue());
  return isClamp ? plainCount(choice->ifTrue()) : count;
}

// In bytes, or zero if that is known only at run time.
std::int64_t knownSize(const Allocation* allocation) {
  const Allocate* op = allocation->as<Allocate>();
  return !op ? 0 : op->size * (op->count() ? op->count()->integer().value_or(0) : 1);
}

// Whether `count` elements from `first` are all that is in use of the allocation.
bool spans(Value* first, const Value* count, std::int64_t stride, const Allocation* allocation) {
  const Allocate* op = allocation->as<Allocate>();
  if (first == allocation->result())
    return (count->integer() && *count->integer() * stride == knownSize(allocation)) ||
           (op && op->count() && op->size == stride && plainCount(op->count()) == count);
  // A vector has its end after its start. So may a view of a part, but nothing is freed through that.
  const Distance* size = count->definedBy<Distance>();
  const Load *start = first->definedBy<Load>(),
             *end = size && size->right() == first ? size->left()->definedBy<Load>() : nullptr;
  if (!start || !end || size->stride != stride || allocation->size != stride) return false;
  const auto [vector, offset] = splitOffset(start->address());
  const auto isStored = [&](const Op* each) {
    return each->is<Store>() && each->as<Store>()->address() == start->address() &&
           each->as<Store>()->value() == allocation->result();
  };
  const auto isFreed = [&](const Op* each) {
    const Load* freed = each->is<Delete>() ? each->as<Delete>()->address()->definedBy<Load>() : nullptr;
    return freed && freed->address() == start->address();
  };
  return splitOffset(end->address()) == std::pair(vector, offset + 8) && anyOp(allocation->parent, isStored) &&
         anyOp(allocation->parent, isFreed);
}

void clear(const Object* object, std::set<const Cell*>& active) {
  for (const auto& [offset, cell] : object->cells) active.erase(&cell);
}

} // namespace

bool ActivityInOrder::State::include(const State& other) {
  const std::size_t before = active.size() + alive.size() + kept.size();
  active.insert(other.active.begin(), other.active.end());
  alive.insert(other.alive.begin(), other.alive.end());
  kept.insert(other.kept.begin(), other.kept.end());
  return active.size() + alive.size() + kept.size() > before;
}

ActivityInOrder::ActivityInOrder(const PointsTo& pointsTo, const Activity& activity)
    : pointsTo(pointsTo), activity(activity) {
  do {
    changed = false;
    for (auto& [function, summary] : summaries) summary.hasRun = false;
    State state;
    for (const Object& object : pointsTo.objects())
      if (object.origin == Object::Parameter || object.origin == Object::Shards)
        state.active.insert(&object.cells.at(0));
    run(pointsTo.functions().front()->body, state);
  } while (changed);
}

bool ActivityInOrder::isActiveWithin(const Value* pointer, std::int64_t bytes, const State& state) const {
  bool found = false;
  pointsTo.forEachReachable(pointer, bytes,
                            [&](const Object&, const Cell& cell) { found |= state.active.contains(&cell); });
  return found;
}

const Object* ActivityInOrder::onlyObject(const Value* pointer) const {
  Places places = pointsTo.of(pointer);
  return places.size() == 1 && !places[0].object->isCollapsed() && !numerous.contains(places[0].object)
             ? places[0].object
             : nullptr;
}

const Object* ActivityInOrder::overwrittenBy(const For* loop) const {
  for (const Op* op : loop->body()->ops) {
    const Store* store = op->as<Store>();
    const Index* element = store && !store->mask() ? store->address()->definedBy<Index>() : nullptr;
    const Object* object = element ? onlyObject(element->base()) : nullptr;
    if (!object || values.contains(store->value()) || element->stride != store->type().size() ||
        plainCount(element->position()) != loop->index())
      continue;
    const auto writesToo = [&](const Op* other) {
      return other != store && (other->is<Call>() || llvm::any_of(other->writtenPointers(), [&](const Value* each) {
                                  return pointsTo.mayShareObject(each, element->base());
                                }));
    };
    if (spans(element->base(), plainCount(loop->count()), element->stride, object->allocation()) &&
        !anyOp(loop->body(), writesToo))
      return object;
  }
  return nullptr;
}

void ActivityInOrder::run(const Block* block, State& state) {
  // The bytes that have been given data, one store at a time, since anything else happened to the object.
  llvm::DenseMap<const Object*, std::map<std::int64_t, std::int64_t>> stored;
  for (const Op* op : block->ops) {
    runOp(op, state);
    const Store* store = op->as<Store>();
    if (!store && (op->effect() <= Effect::Read)) continue;
    const Object* object = store ? onlyObject(store->address()) : nullptr;
    const auto [base, offset] = object ? splitOffset(store->address()) : std::pair<Value*, std::int64_t>();
    if (store && !values.contains(store->value())) {
      if (!object || base != object->site->result() || store->mask()) continue;
      stored[object][offset] = store->type().size();
      std::int64_t end = 0;
      for (const auto& [start, size] : stored[object]) end = start <= end ? std::max(end, start + size) : end;
      if (end == knownSize(object->allocation())) clear(object, state.active);
    } else if (object) {
      stored.erase(object);
    } else {
      stored.clear();
    }
  }
  for (const Op* op : block->ops)
    if (endsWithBlock(op))
      if (const Object* object = onlyObject(op->result())) state.alive.erase(object);
}

void ActivityInOrder::runNested(const Op* op, State& state) {
  const auto transfer = [&] {
    op->forEachTransfer([&](const Value* from, const Value* to) {
      if (values.contains(from)) mark(to);
    });
  };
  if (op->is<If>()) {
    const State before = std::exchange(state, {});
    for (const Block* arm : op->blocks) {
      State after = before;
      run(arm, after);
      if (!endsInThrow(arm)) state.include(after);
    }
    return transfer();
  }
  for (bool grew = true; grew;) {
    transfer();
    State after = state;
    run(op->body(), after);
    grew = state.include(after);
  }
  transfer();
  if (const Object* object = op->is<For>() ? overwrittenBy(op->as<For>()) : nullptr) clear(object, state.active);
}

// A function has one summary for all its callers.
void ActivityInOrder::runCall(const Call* call, State& state) {
  const auto transfer = [&] {
    call->forEachTransfer([&](const Value* from, const Value* to) {
      if (values.contains(from)) mark(to);
    });
  };
  transfer();
  Summary& summary = summaries[call->callee];
  const bool isNews = summary.before.include(state);
  changed |= isNews;
  if (!summary.isRunning && (isNews || !summary.hasRun)) {
    summary.isRunning = summary.hasRun = true;
    State after = summary.before;
    run(call->callee->body, after);
    changed |= summary.after.include(after);
    summary.isRunning = false;
  }
  state = summary.after;
  transfer();
}

void ActivityInOrder::runExternal(const ExternalOp* op, State& state) {
  const bool mayBeAnyCode =
      op->is<ForeignCall>() ? !traitsOf(op).contained : op->is<CustomRule>() && !op->as<CustomRule>()->repeatable;
  bool isGiven =
      !traitsOf(op).observer && llvm::any_of(op->operands, [&](const Value* x) { return values.contains(x); });
  for (const auto& [cell, keeper] : state.kept)
    if (mayBeAnyCode && state.active.contains(cell)) keepers.try_emplace(op, keeper);
  for (const HandedArgument& argument : op->handed()) {
    if (argument.bytes == 0 || argument.isOpaque) continue;
    pointsTo.forEachReachable(pointsTo.reachOf(op, argument), [&](const Object& object, const Cell& cell) {
      isGiven |= state.active.contains(&cell);
      if (!op->is<ForeignCall>() || !activity.isActive(cell)) return;
      isGiven |= argument.isWritable() && !activity.canBeFilledNatively(object);
      if (mayBeAnyCode) state.kept.try_emplace(&cell, op);
    });
  }
  if (!isGiven) return;
  reached.insert(op);
  for (const Place place : op->is<Primitive>() ? pointsTo.of(op->result()) : Places())
    state.active.insert(PointsTo::cellAt(place));
}

void ActivityInOrder::runOp(const Op* op, State& state) {
  if (op->is<BlockOp>()) return runNested(op, state);
  if (const Call* call = op->as<Call>()) return runCall(call, state);
  if (const ExternalOp* external = op->as<ExternalOp>()) return runExternal(external, state);
  if (const RequireData* claim = op->as<RequireData>()) {
    if (values.contains(claim->input()) || isActiveWithin(claim->input(), claim->bytes, state)) reached.insert(op);
  } else if (op->is<Allocation>()) {
    const Object* object = pointsTo.of(op->result()).front().object;
    if (!state.alive.insert(object).second) changed |= numerous.insert(object).second;
    if (numerous.contains(object)) return;
    clear(object, state.active);
    for (const auto& [offset, cell] : object->cells) state.kept.erase(&cell);
  } else if (const Object* object = op->is<Delete>() ? onlyObject(op->as<Delete>()->address()) : nullptr) {
    state.alive.erase(object);
    clear(object, state.active);
  }
  const auto isActive = [&](const Value* pointer) {
    return llvm::any_of(pointsTo.of(pointer),
                        [&](Place place) { return state.active.contains(PointsTo::cellAt(place)); });
  };
  const bool isGiven = op->is<Message>()
                           ? activity.mayReceiveDerivative(op->as<Message>())
                           : llvm::any_of(op->operands, [&](const Value* x) { return values.contains(x); }) ||
                                 llvm::any_of(op->readPointers(), isActive);
  if (op->isPassive() || !isGiven) return;
  reached.insert(op);
  for (const Value* result : op->results)
    if (result->type.isReal()) mark(result);
  for (const Value* pointer : op->writtenPointers())
    for (const Place place : pointsTo.of(pointer))
      if (!place.object->isOutside()) state.active.insert(PointsTo::cellAt(place));
}

} // namespace sgc
