// Decides which stages run in tiles, and how wide those are.
#include "Target/Simd/Passes.h"

#include "Analysis/SharedTapes.h"
#include "IR/Clone.h"
#include "Target/Simd/BatchObstacles.h"
#include "Target/Simd/TileLimits.h"
#include "Target/Simd/WriteTile.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

using Stages = llvm::SmallVector<Stage*, 2>;

// Matrix products want many columns. Loops, and short bodies that call <cmath>, want independent work to hide their
// latency. Otherwise a wide tile only spills registers.
int vectorsPerTile(const Block* body) {
  if (anyOp(body, [](const Op* op) { return op->is<Contract>() && op->as<Contract>()->rows()->integer() != 1; }))
    return 8;
  constexpr std::size_t longestIteration = 300; // in ops: a longer one has independent work of its own
  const auto isLoop = [](const Op* op) { return op->is<Loop>(); };
  const bool hasLoops = anyOp(body, isLoop) && !anyOp(body, [&](const Op* op) {
                          return isLoop(op) && !anyOp(op->body(), isLoop) && countOps(op->body()) > longestIteration;
                        });
  // A vector of floats has twice the lanes. Only the sums that a body yields are always doubles.
  const auto computesDouble = [](const Op* op) {
    return !op->is<Cast, Seed>() && !op->results.empty() && op->result()->type == Scalar::F64;
  };
  if (!anyOp(body, computesDouble)) return hasLoops ? 8 : 4;
  constexpr std::size_t longestChain = 50;
  return hasLoops || (containsOp<Math>(body) && countOps(body) <= longestChain) ? 4 : 2;
}

// An addition that may go either to the element's result or to its own memory becomes a load and a store, which the
// padding of a tile can repeat. Its cotangents are zero, and a stage that saves has no padding.
void splitUncertainAdditions(Module& module, const Stage* stage) {
  if (stage->fused || stage->adjoint || stage->saves) return;
  const PointsTo pointsTo = PointsTo::within(stage);
  Builder b(module, nullptr);
  b.rewriteAll(stage->body(), [&](Op* op) {
    const Accumulate* addition = op->as<Accumulate>();
    const Value* root = addition ? rootOf(addition->address()) : nullptr;
    if (!root || !isInside(root, stage) || root->definedBy<ThreadCopy>() || !pointsTo.leadsOutside(addition->address()))
      return b.block->append(op);
    Load* load = b.create<Load>(addition->address(), addition->type(), addition->nullable);
    if (addition->mask()) load->operands.push_back(addition->mask());
    Value* sum = b.add(load->result(), addition->value());
    b.create<Store>(addition->operands, {}, addition->nullable)->value() = sum;
  });
}

// Tiles are made from copies, so that the plain bodies keep their products.
void batchTogether(Module& module, const Stages& stages, Diagnostics& diagnostics) {
  llvm::SmallVector<Block*, 2> plainBodies;
  for (Stage* stage : stages) {
    plainBodies.push_back(stage->blocks.pop_back_val());
    Cloner(module).cloneBlock(plainBodies.back(), module.addBlock(stage));
  }
  fitProductsToTiles(module, stages);
  for (const Stage* stage : stages) splitUncertainAdditions(module, stage);
  const Uniformity uniformity(stages);
  const int vectors = vectorsPerTile(stages.back()->body());
  for (Stage* stage : stages) {
    addTileBody(module, stage, uniformity);
    walkUnlessThrown(stage->body(), [&](const Op* op) {
      if ((op->is<Call, ForeignCall, Math, CustomRule>() || isOnHeap(op)) && uniformity.runsByLane(op))
        diagnostics.remark(op->location, "this runs for one element of a tile at a time");
    });
    stage->tileVectors = vectors;
    addTileChecks(module, stage);
    diagnostics.remark(stage->location, "batched, " + std::to_string(vectors) + " vectors of elements at a time");
  }
  for (const auto [stage, plain] : llvm::zip(stages, plainBodies)) stage->blocks.front() = plain;
}

BatchObstacle reasonAgainstTiles(Module& module, const Stages& stages) {
  if (isTooLargeForTiles(module, stages.front(), vectorsPerTile(stages.back()->body())))
    return {stages.front(), "its arrays are too large for a tile to hold"};
  if (llvm::all_of(stages, isTooLightForTiles)) return {stages.front(), "so little work is faster in a plain loop"};
  return findBatchObstacle(stages);
}

} // namespace

bool batchStages(Module& module, llvm::ArrayRef<Function*> functions, Diagnostics& diagnostics) {
  Stages all;
  for (const Function* function : functions)
    walkEach<Stage>(function->body, [&](Stage* op) {
      if (op->schedule == Schedule::chunks && !op->isNested()) all.push_back(op);
    });
  bool changed = false;
  for (const llvm::SmallVector<unsigned, 2>& group : groupByTape(all)) {
    const Stages stages = llvm::map_to_vector<2>(group, [&](unsigned k) { return all[k]; });
    const BatchObstacle obstacle = reasonAgainstTiles(module, stages);
    if (obstacle.op) diagnostics.remark(obstacle.op->location, "not batched: " + obstacle.reason.str());
    else batchTogether(module, stages, diagnostics);
    changed |= !obstacle.op;
  }
  return changed;
}

bool removeSeeds(Module& /*module*/, Function& function) {
  return replaceEach<Seed>(function, [](Seed* op) { return op->cotangent(); });
}

} // namespace sgc
