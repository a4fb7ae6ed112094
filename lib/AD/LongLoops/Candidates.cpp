#include "AD/LongLoops/Candidates.h"

#include "Analysis/LoopMemory.h"
#include "Analysis/Polynomial.h"
#include "Transforms/Loops/LoopCost.h"
#include "Transforms/Loops/LoopNest.h"

namespace sgc {
namespace {

constexpr std::size_t largestStep = 3000; // in ops, of which there will be four more copies

bool isAlternativeToStage(const Op* loop) {
  const Op* choice = loop->parent->parent;
  return choice && choice->is<If>() && loop->parent == choice->blocks[1] &&
         llvm::any_of(choice->body()->ops, [](const Op* op) { return op->is<Stage>() && op->as<Stage>()->raised; });
}

bool isEndedByReal(const Loop* loop) {
  llvm::SetVector<const Value*> causes;
  causes.insert(loop->decision());
  for (std::size_t k = 0; k < causes.size(); ++k) {
    const Value* cause = causes[k];
    if (cause->type.isReal()) return true;
    if (!cause->type.isBool() || !cause->op || !isInside(cause, loop)) continue;
    causes.insert(cause->op->operands.begin(), cause->op->operands.end());
    for (const Block* block : cause->op->blocks)
      for (const Value* yielded : block->yields)
        if (yielded->type.isBool()) causes.insert(yielded);
  }
  return false;
}

// A loop with no others in it, that goes through an array, saves about as much as the array holds.
// One with no count is likely to be long if it is the user's and a real ends it, as a time or a tolerance does.
bool mayBeLong(const Loop* any) {
  const For* loop = any->as<For>();
  if (!loop) return userLocation(any->location) == any->location && isEndedByReal(any);
  if (anyOp(loop->body(), [](const Op* op) { return repeats(op) || op->is<Contract, MatrixOp>(); }))
    return likelyRuns(loop) >= fewestSteps;
  if (loop->count()->isConstant())
    return likelyRuns(loop) * 8 * static_cast<double>(countOps(loop->body())) > largestTape;
  return !anyOp(loop->body(),
                [&](const Op* op) { return op->is<ScalarAccess>() && dependsOnIndex(op->operands[0], loop); });
}

bool isPlainStep(const Loop* loop) {
  return countOps(loop->body()) <= largestStep && !BodyContents(loop).anyOp([](const Op* op) {
    if (isOnWayToThrow(op)) return false;
    if (isCallOf(op, {RuntimeFunction::plan_team, RuntimeFunction::note_arguments})) return false;
    if (op->is<ForeignCall>()) return !traitsOf(op).pure || !traitsOf(op).contained;
    return op->is<Primitive, Checkpoint, Elements, Adopt>() || op->effects().isCollective;
  });
}

// A nested operation has become such a loop. A container is no part of a state, and may be gone when a step runs again.
bool fillsContainer(const PointsTo& pointsTo, const Loop* loop) {
  return BodyContents(loop).anyOp([&](const Op* op) {
    return llvm::any_of(op->writtenPointers(), [&](const Value* pointer) {
      return llvm::any_of(pointsTo.of(pointer), [](Place place) { return place.object->isAdopted(); });
    });
  });
}

// Then a checkpoint could fall between a receive and its wait.
bool keepsRequests(const PointsTo& pointsTo, const Loop* loop) {
  const LoopMemory memory(pointsTo, loop);
  return memory.contents().anyOp([&](const Op* op) {
    return isCallOf(op, {RuntimeFunction::note_arguments}) &&
           llvm::any_of(op->writtenPointers(), [&](const Value* pointer) {
             return llvm::any_of(pointsTo.of(pointer),
                                 [&](Place place) { return memory.outlivesIteration(place.object); });
           });
  });
}

} // namespace

std::vector<Loop*> findCandidates(const Block* block, bool isEager) {
  std::vector<Loop*> found;
  for (Op* op : endsInThrow(block) ? std::vector<Op*>() : block->ops) {
    // A block's loops change memory from outside it, which no checkpoint of its own tape could hold.
    const bool isInBlocks = op->is<Stage>() && op->as<Stage>()->schedule == Schedule::blocks;
    if (isInBlocks || isAlternativeToStage(op) || (op->is<Loop>() && containsOp<Checkpoint>(op->body()))) continue;
    Loop* loop = op->as<Loop>();
    // What an inner loop changes would come from the checkpoints' heap in every iteration of the outer one.
    const bool repeatsOften = op->is<Loop>() && likelyRuns(op) >= fewestSteps;
    if (loop && (isEager || mayBeLong(loop)) && isPlainStep(loop)) found.push_back(loop);
    else if (isEager || !repeatsOften)
      for (const Block* nested : op->blocks) llvm::append_range(found, findCandidates(nested, isEager));
  }
  return found;
}

bool canBeCutIntoSteps(const PointsTo& pointsTo, const Loop* loop) {
  return !fillsContainer(pointsTo, loop) && !keepsRequests(pointsTo, loop);
}

} // namespace sgc
