#include "AD/Checkpoint/LoopState.h"

#include "AD/Checkpoint/RecordEffects.h"
#include "AD/Checkpoint/UnrestorableMemory.h"
#include "Analysis/Precomputer.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

bool isContainer(const Object* object) { return object->origin == Object::Result || object->isAdopted(); }

bool isRecalled(const Value* pointer) { return isRecall(pointer->op); }

// Rewrites the ops that make, change and end the objects of the state.
class StateMover {
public:
  using Objects = llvm::SmallSetVector<const Object*, 8>;

  StateMover(Module& module, const PointsTo& pointsTo, const Shadows& shadows, Reloading& reloading,
             const Objects& restored, const Objects& containers)
      : b(module, nullptr), pointsTo(pointsTo), shadows(shadows), reloading(reloading), restored(restored) {
    for (const Objects* objects : {&restored, &containers})
      for (const Object* object : *objects) sites[object->site] = object;
    for (const auto& [loop, marker] : markedLoops(pointsTo.functions()))
      for (const Value* carried : loop->results)
        for (const Place place : pointsTo.of(carried)) loopCarriesElements |= isContainer(place.object);
  }

  void moveWithin(Block* block) {
    Values endingHere;
    b.rewrite(block, [&](Op* op) {
      for (Block* nested : op->blocks) moveWithin(nested);
      if (const Value* primal = primalOfShadow.lookup(op)) return writeShadow(op, primal);
      const Object* object = sites.lookup(op);
      if (!object) return visitUse(op);
      if (const Value* shadow = shadows.find(op->result()); shadow && shadow->op != op)
        primalOfShadow[shadow->op] = op->result();
      if (isContainer(object)) return keepCotangents(op);
      if (endsWithBlock(op)) endingHere.push_back(op->result());
      allocate(op->as<Allocate>(), object);
    });
    if (!endsInThrow(block))
      b.within(block, [&] {
        for (Value* pointer : endingHere) callRuntime(b, RuntimeFunction::release_state, pointer);
      });
  }

private:
  bool mayBeState(const Value* pointer) const {
    return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return restored.contains(place.object); });
  }

  // The analyses know the op's result, so the call takes that over.
  void replace(Op* op, RuntimeFunction function, llvm::ArrayRef<Value*> operands) {
    RuntimeCall* call = callRuntime(b, function, operands);
    call->results = op->results;
    for (Value* result : call->results) result->op = call;
  }

  void allocate(Allocate* op, const Object* object) {
    replace(op, RuntimeFunction::allocate_state,
            {b.size(object->id), op->countOrOne(b), b.size(op->size), b.boolean(op->zeroed), b.size(op->alignment())});
    reloading.makePersistent(op);
  }

  // The forward sweep stores the shadows of pointers. The runtime can correct a pointer in the state, but not one that
  // a loop carries.
  bool mayGetShadowLate(const Adopt* adopt) const {
    const auto holdsPointer = [](const auto& each) { return llvm::is_contained(each.second.types, Scalar::Ptr); };
    return !loopCarriesElements && llvm::none_of(sites.lookup(adopt)->cells, holdsPointer);
  }

  void writeShadow(Op* shadow, const Value* primal) {
    if (const Adopt* adopt = primal->definedBy<Adopt>())
      replace(shadow, RuntimeFunction::cotangents_beside,
              {adopt->storage(), adopt->count(), b.size(adopt->size), b.boolean(mayGetShadowLate(adopt))});
    else replace(shadow, RuntimeFunction::shadow_of_state, primal->op->result());
  }

  void keepCotangents(Op* op) {
    b.block->append(op);
    if (const Primitive* primitive = op->as<Primitive>(); primitive && primitive->recorded)
      callRuntime(b, RuntimeFunction::keep_cotangents, op->results)->type = primitive->resultType;
  }

  bool deliversState(const Deliver* op) const {
    bool found = false;
    pointsTo.forEachReachable(op->object(), op->arguments[1].bytes, [&](const Object&, const Cell& cell) {
      found |= llvm::any_of(cell.targets, [&](Place target) { return restored.contains(target.object); });
    });
    return found;
  }

  // The runtime's own objects count references, so a state must know where they are.
  void trackRuntimeValue(const NativeCall* call) {
    if (runsOnlyOnce(call) || call->operands.empty()) return;
    const HandedArgument object = call->handed(0);
    if (!object.isRuntimeValue || !mayBeState(object.value)) return;
    if (call->known.constructs) callRuntime(b, RuntimeFunction::track, object.value)->type = object.type;
    if (call->known.destroys) callRuntime(b, RuntimeFunction::untrack, object.value);
  }

  void visitUse(Op* op) {
    if (const Delete* release = op->as<Delete>(); release && mayBeState(release->address()))
      return b.createIf(callRuntime(b, RuntimeFunction::release_state, release->address())->result())
          ->blocks[1]
          ->append(op);
    if (const Store* store = op->as<Store>())
      if (const ScalarAccess* primal = shadows.original(store); primal != store && mayBeState(primal->address()))
        return replace(op, RuntimeFunction::link_shadow, {primal->address(), store->address(), store->value()});
    b.block->append(op);
    if (Deliver* delivery = op->as<Deliver>()) delivery->copies = deliversState(delivery);
    if (const NativeCall* call = op->as<NativeCall>()) trackRuntimeValue(call);
  }

  Builder b;
  const PointsTo& pointsTo;
  const Shadows& shadows;
  Reloading& reloading;
  const Objects& restored;
  llvm::DenseMap<const Op*, const Object*> sites;
  llvm::DenseMap<const Op*, const Value*> primalOfShadow;
  bool loopCarriesElements = false;
};

// Restoring the shadow of a pointer would overwrite the cotangent of the real that shares its place.
const Op* useOfMixedState(const LoopMemory& memory, const StateMover::Objects& state, const PointsTo& pointsTo,
                          const Activity& activity) {
  const Op* found = nullptr;
  memory.contents().forEachOp([&](const Op* op) {
    const ScalarAccess* access = op->as<ScalarAccess>();
    if (!found && access && activity.holdsRealsAndPointers(access->address(), access->type()) &&
        llvm::any_of(pointsTo.of(access->address()), [&](Place place) { return state.contains(place.object); }))
      found = op;
  });
  return found;
}

// The container would free it, and so would the checkpoints. What was allocated before a container is only viewed.
const Op* containerOfState(const LoopMemory& memory, const StateMover::Objects& state, const PointsTo& pointsTo) {
  const Op* found = nullptr;
  pointsTo.forEach<Adopt>([&](const Adopt* adopt) {
    const auto isMade = [&](Place place) { return memory.contents().makes(place.object); };
    const auto isOwnedState = [&](Place target) {
      const Op* site = target.object->site;
      return state.contains(target.object) && site && isOnHeap(site) && !precedes(site->result(), adopt);
    };
    if (llvm::none_of(pointsTo.of(adopt->result()), isMade))
      pointsTo.forEachReachable(adopt->result(), PointsTo::wholeObject, [&](const Object&, const Cell& cell) {
        if (llvm::any_of(cell.targets, isOwnedState)) found = adopt;
      });
  });
  return found;
}

} // namespace

CheckpointPlanner::CheckpointPlanner(const PointsTo& pointsTo, const Activity& activity, Reloading& reloading,
                                     Diagnostics& diagnostics)
    : pointsTo(pointsTo), reloading(reloading) {
  for (const auto& [marked, marker] : markedLoops(pointsTo.functions())) {
    const Op* loop = marked;
    const LoopMemory memory(pointsTo, loop);
    Plan plan{marker->budget(), {}};
    Objects state;
    memory.contents().forEachOp([&](const Op* op) {
      if (isOnWayToThrow(op)) return;
      const bool usesJournal = runsOnlyOnce(op) || isRecall(op);
      plan.keepsJournal |= usesJournal || (op->is<CustomRule>() && op->as<CustomRule>()->stream != 0);
      plan.savesRuns &= op->is<Stage>() ? op->as<Stage>()->threaded : !op->is<Primitive, Elements, Adopt>();
      if (!usesJournal) addState(op, loop, memory, state);
    });
    if (const Op* op = useOfMixedState(memory, state, pointsTo, activity))
      diagnostics
          .error(op->location, "a checkpoint cannot restore memory that holds a real at one time and a pointer at "
                               "another; give each its own variable")
          .notes.push_back({marker->location, "in this loop"});
    if (const Op* container = containerOfState(memory, state, pointsTo))
      diagnostics
          .error(marker->location, "memory that this loop's checkpoints hold becomes a body's result; return a copy, "
                                   "as in `return std::vector<double>(state);`")
          .notes.push_back({container->location, "this operation takes the result"});
    for (const Object* object : state) plan.state.push_back(object->id);
    restored.insert(state.begin(), state.end());
    diagnostics.remark(marker->location,
                       std::string("keeps a few states of this loop, and runs its steps again for their adjoints") +
                           (plan.keepsJournal ? "; what they get from outside the loop is recorded" : ""));
    plans[loop] = std::move(plan);
  }
}

// Adds what must be restored before `op` can run again, and makes the rest of what it reads last until then.
void CheckpointPlanner::addState(const Op* op, const Op* loop, const LoopMemory& memory, Objects& state) {
  const auto restore = [&](Place place) {
    if (memory.outlivesIteration(place.object) && !place.object->isCollapsed() && !isContainer(place.object))
      state.insert(place.object);
  };
  const auto read = [&](Place place, bool isOneScalar) {
    const bool isData = place.object->origin == Object::Data;
    if (!isData && !memory.outlivesIteration(place.object)) return;
    if ((isData || isOneScalar) && reloading.isUnchanged(op, place, loop)) reloading.keep(place, loop);
    else restore(place);
  };

  for (const Value* pointer : op->writtenPointers()) llvm::for_each(pointsTo.of(pointer), restore);
  if (op->is<Allocation, Primitive>())
    for (const Place place : pointsTo.of(op->result())) {
      restore(place);
      if (isContainer(place.object) && memory.outlivesIteration(place.object)) containers.insert(place.object);
    }
  for (Value* pointer : op->readPointers()) {
    if (isRecalled(pointer)) continue;
    if (Elements* elements = elementsOf(pointer); elements && !isInside(elements->parent, loop))
      reloading.keep(loop, elements->result());
    for (const Place place : pointsTo.changeable(pointer)) read(place, true);
  }
  if (op->is<Stage, Elements>())
    if (const Value* object = op->is<Stage>() ? op->as<Stage>()->placement() : op->as<Elements>()->storage();
        !isRecalled(object))
      for (const Place place : pointsTo.of(object)) read(place, false);
  if (!op->is<ExternalOp>()) return;
  for (const HandedArgument& argument : op->as<ExternalOp>()->handed()) {
    if (isRecalled(argument.value)) continue;
    for (const Place place : pointsTo.of(argument.value)) read(place, false);
    if (!argument.isRuntimeValue)
      pointsTo.forEachReachable(argument.value, argument.bytes, [&](const Object&, const Cell& cell) {
        for (const Place target : cell.targets) read(target, false);
      });
  }
}

void CheckpointPlanner::moveStateToHeap(Module& module, const Shadows& shadows) const {
  if (plans.empty()) return;
  StateMover mover(module, pointsTo, shadows, reloading, restored, containers);
  for (const Function* function : pointsTo.functions()) {
    // A step may reach a container's elements through a pointer that was taken before the loop.
    walkEach<Elements>(function->body, [](Elements* op) { op->retained |= !isInLoop(op->parent); });
    mover.moveWithin(function->body);
  }
}

} // namespace sgc
