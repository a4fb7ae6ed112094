#include "AD/Checkpoints.h"

#include "AD/Effects.h"
#include "AD/Outside.h"
#include "AD/RuntimeCalls.h"
#include "Analysis/Aliasing.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

bool isContainer(const Object* object) {
  return object->origin == Object::Result || (object->site && object->site->is(Kind::Adopt));
}

bool isRecalled(const Value* pointer) { return pointer->op && pointer->op->has(Flag::Recalls); }

// Rewrites the ops that make, change and end the objects of the state.
class StateMover {
public:
  using Objects = llvm::SmallSetVector<const Object*, 8>;

  StateMover(Module& module, const PointsTo& pointsTo, const Shadows& shadows, const Objects& restored,
             const Objects& containers)
      : b(module, nullptr), pointsTo(pointsTo), shadows(shadows), restored(restored) {
    for (const Objects* objects : {&restored, &containers})
      for (const Object* object : *objects) sites[object->site] = object;
  }

  void moveWithin(Block* block) {
    Values endingHere;
    b.rewrite(block, [&](Op* op) {
      for (Block* nested : op->blocks) moveWithin(nested);
      block->append(op);
      if (const Object* object = sites.lookup(op); object && isContainer(object)) return keepCotangents(op);
      else if (object) {
        if (endsWithBlock(op)) endingHere.push_back(op->result());
        return allocate(op, object);
      }
      visitUse(op);
    });
    if (!endsInThrow(block))
      b.within(block, [&] {
        for (Value* pointer : endingHere) callRuntime(b, "release_state(tape, $0)", pointer);
      });
  }

private:
  bool mayBeState(const Value* pointer) const {
    return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return restored.contains(place.object); });
  }

  // The analyses know the op and its results, so it changes in place.
  void become(Op* op, const llvm::Twine& text, const Values& operands) {
    const Op* call = callRuntime(b, text, operands);
    b.block->ops.pop_back();
    std::tie(op->kind, op->flags, op->operands, op->text, op->numbers) =
        std::tie(call->kind, call->flags, call->operands, call->text, call->numbers);
  }

  void allocate(Op* op, const Object* object) {
    become(op,
           "allocate_state(tape, " + llvm::Twine(object->id) + ", $0, " + llvm::Twine(op->imm) +
               (op->has(Flag::Zeroed) ? ", Fill::zeros" : ", Fill::nothing") + alignmentArgument(op) + ")",
           {op->is(Kind::Local) ? b.size(1) : op->operands[0]});
    if (Value* shadow = shadows.of(op->result())) become(shadow->op, "shadow_of_state(tape, $0)", {op->result()});
  }

  void keepCotangents(const Op* op) {
    if (op->has(Flag::Recorded)) callRuntime(b, "keep_cotangents<" + op->text + ">(tape, $0, $1, $2)", op->results);
    else if (Value* shadow = shadows.of(op->result()))
      become(shadow->op, "cotangents_beside(tape, $0, $1, " + llvm::Twine(op->imm) + ")",
             {op->operands[1], op->operands[2]});
  }

  bool deliversState(const Op* op) const {
    bool found = false;
    pointsTo.forEachReachable(op->operands[1], op->numbers[1], [&](const Object&, const Cell& cell) {
      found |= llvm::any_of(cell.targets, [&](Place target) { return restored.contains(target.object); });
    });
    return found;
  }

  void visitUse(Op* op) {
    if (op->is(Kind::Delete) && mayBeState(op->address())) {
      become(op,
             llvm::Twine("if (!release_state(tape, $0)) ") +
                 (op->has(Flag::Lent) ? "tape.lent.release($0)" : "deallocate(tape, $0" + alignmentArgument(op) + ")"),
             op->operands);
    } else if (const Op* store = shadows.original(op); op->is(Kind::Store) && store != op) {
      if (mayBeState(store->address()))
        become(op, "link_shadow(tape, $0, $1, $2)", {store->address(), op->address(), op->operands[1]});
    } else if (op->is(Kind::Primitive) && op->has(Flag::Observer)) {
      if (llvm::StringRef rest = op->text; deliversState(op) && rest.consume_front("Deliver"))
        op->text = b.module.keep("DeliverCopy" + rest.str());
    } else if (op->is(Kind::Opaque) && !op->has(Flag::Once) && !runtimeValueType(op, 0).empty() &&
               mayBeState(op->operands[0])) {
      if (op->has(Flag::Constructs)) askRuntime(b, "track(tape, as<" + op->types[0] + ">($0))", op->operands[0]);
      if (op->has(Flag::Destroys)) askRuntime(b, "untrack(tape, $0)", op->operands[0]);
    }
  }

  Builder b;
  const PointsTo& pointsTo;
  const Shadows& shadows;
  const Objects& restored;
  llvm::DenseMap<const Op*, const Object*> sites;
};

} // namespace

CheckpointPlanner::CheckpointPlanner(const PointsTo& pointsTo, Reloading& reloading, Diagnostics& diagnostics)
    : pointsTo(pointsTo), reloading(reloading) {
  for (const auto& [marked, marker] : markedLoops(pointsTo.functions())) {
    const Op* loop = marked;
    const LoopMemory memory(pointsTo, loop);
    Plan plan{marker->operands[0], {}};
    Objects state;
    memory.contents().forEachOp([&](const Op* op) {
      if (isOnWayToThrow(op)) return;
      plan.keepsJournal |= op->has(Flag::Once) || op->has(Flag::Recalls) || op->has(Flag::Journaled);
      plan.savesRuns &=
          !op->is(Kind::Stage) && !op->is(Kind::Primitive) && !op->is(Kind::Elements) && !op->is(Kind::Adopt);
      if (!op->has(Flag::Once) && !op->has(Flag::Recalls)) addState(op, loop, memory, state);
    });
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
    if (memory.outlivesPass(place.object) && !place.object->isCollapsed() && !isContainer(place.object))
      state.insert(place.object);
  };
  const auto read = [&](Place place, bool isOneScalar) {
    const bool isData = place.object->origin == Object::Data;
    if (!isData && !memory.outlivesPass(place.object)) return;
    if ((isData || isOneScalar) && reloading.isUnchanged(op, place, loop)) reloading.keep(place, loop);
    else restore(place);
  };

  if (op->effect() == Effect::Write) llvm::for_each(pointsTo.of(op->address()), restore);
  if (op->effect() == Effect::Allocate || op->is(Kind::Primitive))
    for (const Place place : pointsTo.of(op->result())) {
      restore(place);
      if (isContainer(place.object) && memory.outlivesPass(place.object)) containers.insert(place.object);
    }
  for (Value* pointer : readPointers(op)) {
    if (isRecalled(pointer)) continue;
    if (Op* elements = elementsOf(pointer)) {
      if (!isInside(elements->parent, loop)) reloading.keep(loop, pointer);
      continue;
    }
    for (const Place place : pointsTo.of(pointer)) read(place, true);
  }
  if (op->is(Kind::Stage) || op->is(Kind::Elements))
    if (const Value* object = op->operands[op->is(Kind::Stage) ? 0 : 1]; !isRecalled(object))
      for (const Place place : pointsTo.of(object)) read(place, false);
  if (!op->is(Kind::Opaque) && !op->is(Kind::Primitive)) return;
  for (const auto [k, operand, bytes] : llvm::enumerate(op->operands, op->numbers)) {
    if (isRecalled(operand)) continue;
    for (const Place place : pointsTo.of(operand)) read(place, false);
    if (runtimeValueType(op, k).empty())
      pointsTo.forEachReachable(operand, std::abs(bytes), [&](const Object&, const Cell& cell) {
        for (const Place target : cell.targets) read(target, false);
      });
  }
}

void CheckpointPlanner::moveStateToHeap(Module& module, const Shadows& shadows) const {
  if (plans.empty()) return;
  StateMover mover(module, pointsTo, shadows, restored, containers);
  for (const Function* function : pointsTo.functions()) {
    // A step may reach a container's elements through a pointer that was taken before the loop.
    walk(function->body, [](Op* op) {
      if (op->is(Kind::Elements) && !isInLoop(op->parent)) op->set(Flag::Retained);
    });
    mover.moveWithin(function->body);
  }
}

} // namespace sgc
