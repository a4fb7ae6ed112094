#include "AD/Checkpoints.h"

#include "Analysis/Aliasing.h"
#include "Analysis/Placement.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

const Op* loopOf(const Op* marker) {
  for (const Block* block = marker->parent; block->parent; block = block->outer())
    if (block->parent->repeats())
      return block->parent->isLoop() && !isInside(marker->operands[0], block->parent) ? block->parent : nullptr;
  return nullptr;
}

// A tangent of heap memory is reserved.
bool isOnHeap(const Op* op) { return op->is(Kind::New) || op->is(Kind::Reserve); }

bool canMoveToHeap(const Object* object, const Op* loop) {
  if (object->isCollapsed() || !object->escaped.empty() || object->site->is(Kind::Adopt)) return false;
  return enclosingStage(object->site->parent) == enclosingStage(loop->parent);
}

} // namespace

Op* callRuntime(Builder& b, const std::string& text, llvm::ArrayRef<Value*> operands, llvm::ArrayRef<Type> results) {
  Op* op = b.create(Kind::Opaque, operands, results)->set(Flag::Retained);
  op->text = b.module.keep(text);
  op->numbers.assign(operands.size(), 0);
  return op;
}

CheckpointPlanner::CheckpointPlanner(const PointsTo& pointsTo, const Activity& activity, Reloading& reloading,
                                     Diagnostics& diagnostics)
    : pointsTo(pointsTo), activity(activity), reloading(reloading) {
  pointsTo.forEachOp([&](const Op* marker) {
    const Op* loop = marker->is(Kind::Checkpoint) ? loopOf(marker) : nullptr;
    if (!loop || plans.contains(loop)) return;
    Objects state;
    if (const Obstacle obstacle = findState(loop, state); obstacle.op) {
      diagnostics.warning(marker->location, "this loop saves every step, because it cannot be run again")
          .notes.push_back({obstacle.op->location, obstacle.reason.str()});
      return;
    }
    BodyContents(loop).forEachOp([&](const Op* op) {
      for (Value* pointer : readPointers(op))
        if (reloading.isUnchanged(op, pointer)) reloading.keep(op, pointer);
    });
    replayed.insert(state.begin(), state.end());
    plans[loop] = {marker->operands[0],
                   llvm::to_vector(llvm::map_range(state, [](const Object* object) { return object->id; }))};
    diagnostics.remark(marker->location,
                       "keeps a few states of this loop, and runs its steps again for their adjoints");
  });
}

// Returns why `op` cannot run again, or nothing. Adds the objects that must be restored first.
llvm::StringRef CheckpointPlanner::visit(const Op* op, const Op* loop, llvm::function_ref<bool(const Object*)> isOwn,
                                         Objects& state) const {
  const auto restores = [&](const Value* pointer) {
    return llvm::all_of(pointsTo.of(pointer), [&](Place place) {
      if (!isOwn(place.object)) state.insert(place.object);
      return isOwn(place.object) || canMoveToHeap(place.object, loop);
    });
  };
  const auto leadsOutside = [&](const Value* pointer) {
    return llvm::any_of(pointsTo.of(pointer),
                        [&](Place place) { return !isOwn(place.object) && place.object->origin != Object::Unknown; });
  };
  if (op->is(Kind::Opaque) || op->is(Kind::Primitive)) {
    if (op->has(Flag::CustomRule) || (op->is(Kind::Opaque) && !op->has(Flag::Pure) && !op->has(Flag::Repeatable)))
      return "this call may have effects";
    if (llvm::any_of(op->operands, leadsOutside)) return "this uses a sharded or library object from outside the loop";
  }
  if (isOnHeap(op))
    for (const Place place : pointsTo.of(op->result())) state.insert(place.object);
  if (op->effect() == Effect::Write && !restores(op->address())) return "this writes to memory that cannot be restored";
  if (op->is(Kind::Store) && activity.hasShadow(op->operands[1]) && leadsOutside(op->address()))
    return "this changes a vector within another object";
  for (Value* pointer : readPointers(op))
    if (!reloading.isUnchanged(op, pointer) && !restores(pointer))
      return "this reads memory that may be gone or changed by then";
  return "";
}

// A `delete` goes to one heap or the other, so all that it may free must move together.
bool CheckpointPlanner::includeFreedTogether(Objects& state) const {
  const std::size_t before = state.size();
  pointsTo.forEachOp([&](const Op* op) {
    const Places freed = op->is(Kind::Delete) ? pointsTo.of(op->address()) : Places();
    if (llvm::any_of(freed, [&](Place place) { return state.contains(place.object); }))
      for (const Place place : freed) state.insert(place.object);
  });
  return state.size() > before;
}

CheckpointPlanner::Obstacle CheckpointPlanner::findState(const Op* loop, Objects& state) const {
  const BodyContents contents(loop);
  // A function that the loop calls may also be called before it, so what that allocates is not the loop's own.
  const auto isOwn = [&](const Object* object) { return contents.makes(object) && !isOnHeap(object->site); };
  Obstacle obstacle;
  contents.forEachOp([&](const Op* op) {
    if (obstacle.op || endsInThrow(op->parent)) return;
    if (const llvm::StringRef reason = visit(op, loop, isOwn, state); !reason.empty()) obstacle = {op, reason};
  });
  while (includeFreedTogether(state)) continue;
  // The runtime takes over the result's memory, and frees it in the usual way.
  pointsTo.forEachOp([&](const Op* op) {
    if (op->is(Kind::Primitive) && op->has(Flag::Observer))
      pointsTo.forEachReachable(op->operands[1], op->numbers[1], [&](const Object& object, const Cell&) {
        if (state.contains(&object) && object.site && object.site->is(Kind::New))
          obstacle = {object.site, "this state becomes part of the result; return a copy of it"};
      });
  });
  for (const Object* object : state)
    if (!obstacle.op && !canMoveToHeap(object, loop))
      obstacle = {object->site ? object->site : loop, "this memory cannot be restored"};
  return obstacle;
}

void CheckpointPlanner::moveStateToHeap(Module& module, const Shadows& shadows) const {
  if (replayed.empty()) return;
  llvm::DenseMap<const Op*, const Object*> objects;
  for (const Object* object : replayed) objects[object->site] = object;
  Builder b(module, nullptr);
  const auto become = [&](Op* op, const std::string& text, const Values& operands) {
    const Op* call = callRuntime(b, text, operands);
    b.block->ops.pop_back();
    std::tie(op->kind, op->flags, op->operands, op->text, op->numbers) =
        std::tie(call->kind, call->flags, call->operands, call->text, call->numbers);
  };
  const auto moveWithin = [&](const auto& self, Block* block) -> void {
    Values endingHere;
    b.rewrite(block, [&](Op* op) {
      for (Block* nested : op->blocks) self(self, nested);
      if (op->is(Kind::Delete) &&
          llvm::any_of(pointsTo.of(op->address()), [&](Place place) { return replayed.contains(place.object); }))
        become(op, "release_state(tape, $0)", op->operands);
      if (const Object* object = objects.lookup(op)) {
        if (endsWithBlock(op)) endingHere.push_back(op->result());
        Value* shadow = shadows.of(op->result());
        become(op, "allocate_state(tape, " + std::to_string(object->id) + ", $0, " + std::to_string(op->imm) + ")",
               {op->is(Kind::Local) ? b.size(1) : op->operands[0]});
        if (shadow) become(shadow->op, "shadow_of_state(tape, $0)", {op->result()});
      }
      block->append(op);
    });
    if (!endsInThrow(block))
      b.within(block, [&] {
        for (Value* pointer : endingHere) callRuntime(b, "release_state(tape, $0)", pointer);
      });
  };
  for (const Function* function : pointsTo.functions()) moveWithin(moveWithin, function->body);
}

} // namespace sgc
