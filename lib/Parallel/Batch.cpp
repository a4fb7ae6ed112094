// Decides which stages run in tiles, and how wide those are.
#include "Parallel/Batch.h"

#include "Analysis/Aliasing.h"
#include "IR/Clone.h"
#include "Parallel/Obstacles.h"
#include "Parallel/Tile.h"
#include "Transforms/Transforms.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

using Stages = llvm::SmallVector<Op*, 2>;

// Matrix products want many columns, and loops want independent work to hide their latency. Otherwise a wide tile
// only spills registers.
llvm::StringRef vectorsPerTile(const Block* body) {
  if (anyOp(body, [](const Op* op) { return op->is(Kind::Contract) && op->operands[0]->integer() != 1; })) return "8";
  constexpr std::size_t longestPass = 300; // in ops: a longer one has independent work of its own
  const auto isLoop = [](const Op* op) { return op->isLoop(); };
  const bool hasLoops = anyOp(body, isLoop) && !anyOp(body, [&](const Op* op) {
                          return isLoop(op) && !anyOp(op->body(), isLoop) && countOps(op->body()) > longestPass;
                        });
  // A vector of floats has twice the lanes. Only the sums that a body yields are always doubles.
  const auto computesDouble = [](const Op* op) {
    return !op->is(Kind::Cast) && !op->is(Kind::Seed) && !op->results.empty() && op->result()->type == Scalar::F64;
  };
  if (!anyOp(body, computesDouble)) return hasLoops ? "8" : "4";
  return hasLoops ? "4" : "2";
}

// A stage that saves goes with the adjoint that pops what it pushed. Any other is alone.
std::vector<Stages> groupByTape(llvm::ArrayRef<Function*> functions) {
  Stages stages;
  for (const Function* function : functions)
    walk(function->body, [&](Op* op) {
      if (op->is(Kind::Stage) && static_cast<Schedule>(op->imm) == Schedule::Chunks) stages.push_back(op);
    });
  llvm::IntEqClasses sharing(stages.size());
  llvm::DenseMap<std::int64_t, unsigned> firstUser;
  for (unsigned k = 0; k < stages.size(); ++k)
    walk(stages[k]->body(), [&](const Op* op) {
      if (stages[k]->has(Flag::Saves) && (op->is(Kind::Push) || op->is(Kind::Pop)))
        sharing.join(k, firstUser.try_emplace(op->imm, k).first->second);
    });
  sharing.compress();
  std::vector<Stages> groups(sharing.getNumClasses());
  for (unsigned k = 0; k < stages.size(); ++k) groups[sharing[k]].push_back(stages[k]);
  return groups;
}

// An addition that may go either to the element's result or to its own memory becomes a load and a store, which the
// padding of a tile can repeat. Its cotangents are zero, and a stage that saves has no padding.
void splitUncertainAdditions(Module& module, const Op* stage) {
  if (stage->has(Flag::Fused) || stage->has(Flag::Adjoint) || stage->has(Flag::Saves)) return;
  const OwnMemory memory(stage);
  Builder b(module, nullptr);
  const auto splitWithin = [&](const auto& self, Block* block) -> void {
    b.rewrite(block, [&](Op* op) {
      for (Block* nested : op->blocks) self(self, nested);
      const Value* root = op->is(Kind::Accumulate) ? rootOf(op->address()) : nullptr;
      if (root && isInside(root, stage) && !root->definedBy(Kind::Private) && memory.leadsOutside(op->address())) {
        Op* load = b.create(Kind::Load, op->address(), op->accessType())->set(Flag::Nullable, op->has(Flag::Nullable));
        if (op->mask()) load->operands.push_back(op->mask());
        op->kind = Kind::Store;
        op->operands[1] = b.add(load->result(), op->operands[1]);
      }
      block->append(op);
    });
  };
  splitWithin(splitWithin, stage->body());
}

// Tiles are made from copies, so that the plain bodies keep their products.
void batchTogether(Module& module, const Stages& stages, Diagnostics& diagnostics) {
  llvm::SmallVector<Block*, 2> plainBodies;
  for (Op* stage : stages) {
    plainBodies.push_back(stage->blocks.pop_back_val());
    Cloner(module).cloneBlock(plainBodies.back(), module.addBlock(stage));
  }
  fitProductsToTiles(module, stages);
  for (const Op* stage : stages) splitUncertainAdditions(module, stage);
  const Uniformity uniformity(stages);
  const llvm::StringRef vectors = vectorsPerTile(stages.back()->body());
  for (Op* stage : stages) {
    addTileBody(module, stage, uniformity);
    walkUnlessThrown(stage->body(), [&](const Op* op) {
      if ((op->is(Kind::Call) || op->is(Kind::Opaque) || op->is(Kind::New) || op->is(Kind::Math)) &&
          uniformity.runsByLane(op))
        diagnostics.remark(op->location, "this runs for one element of a tile at a time");
    });
    stage->text = vectors;
    diagnostics.remark(stage->location, "batched, " + vectors.str() + " vectors of elements at a time");
  }
  for (const auto [stage, plain] : llvm::zip(stages, plainBodies)) stage->blocks.front() = plain;
}

} // namespace

bool batchStages(Module& module, llvm::ArrayRef<Function*> functions, Diagnostics& diagnostics) {
  bool changed = false;
  for (const Stages& stages : groupByTape(functions)) {
    const BatchObstacle obstacle = findBatchObstacle(stages);
    if (obstacle.op) diagnostics.remark(obstacle.op->location, "not batched: " + obstacle.reason.str());
    else batchTogether(module, stages, diagnostics);
    changed |= !obstacle.op;
  }
  return changed;
}

bool removeSeeds(Module& module, Function& function) {
  walk(function.body, [](const Op* op) {
    if (op->is(Kind::Seed)) op->result()->replacement = op->operands[0];
  });
  resolveUses(function.body);
  return removeDeadCode(module, function);
}

} // namespace sgc
