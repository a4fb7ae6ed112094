#include "Target/Simd/TileLimits.h"

#include "Analysis/Estimator.h"
#include "Target/Simd/LaneOps.h"
#include "Transforms/Loops/LoopCost.h"
#include "Transforms/Loops/LoopNest.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {
namespace {

constexpr std::int64_t cacheBudget = 1 << 20, memoryBudget = 16 << 20;
// A shorter loop costs too little to matter when it is uneven.
constexpr std::int64_t shortestUneven = 256;
// And so does an arm of less work, in the units of `costOf`, when few lanes take it.
constexpr double lightestRare = 1000;
// In those units: what it takes to start a vector loop or a row of a product, and how much of their work must
// make up for the rest.
constexpr double loopOverhead = 40, rowOverhead = 8, vectorShare = 10;
// In those units: what an entry of a row costs a tile, if the row is at least this long. Along a row, calls of
// <cmath> need more entries to run in vectors.
constexpr double scatterCost = 6, shortestRow = 8, shortestRowWithCalls = 24;

bool isInAdjoint(const Op* op) {
  return op && ((op->is<For>() && op->as<For>()->reversed) || (!op->is<Stage>() && isInAdjoint(op->parent->parent)));
}

bool willBeJoined(const Contract* product) {
  return product->parent->parent->is<For>() &&
         llvm::all_of(product->parent->ops, [](const Op* op) { return op->isPure() || op->is<Contract>(); });
}

// A tile loads each entry of a shared matrix once for all its elements.
bool isFastAlone(const Contract* product, const Stage* stage) {
  const auto isShared = [&](Contract::Role role) {
    const MatrixRef x = product->matrix(role);
    return x.rowStep->integer() != 0 && x.columnStep->integer() != 0 && !isInside(rootOf(x.pointer), stage) &&
           !dependsOnIndex(x.pointer, stage);
  };
  return llvm::none_of(Contract::factors, isShared) || willBeJoined(product);
}

// Appends forecasts of what one element does when it runs alone.
class PlainWork {
public:
  PlainWork(Builder& b, const Stage* stage) : b(b), stage(stage), before(b, stage), estimate(before) {
    walk(stage->body(), [&](const Op* op) {
      if (!isInAdjoint(op) && isVectorLoop(b.module, op)) vectorLoops.insert(op);
    });
  }

  // The bytes that a tile may take. They are few if one element alone does nearly all its work in vectors.
  Value* budget() {
    Value* inVectors = work(true);
    if (inVectors->real() == 0.0) return b.size(memoryBudget);
    return b.select(b.lt(b.mul(work(false), estimate.number(vectorShare)), inVectors), b.size(cacheBudget),
                    b.size(memoryBudget));
  }

  // Whether a tile would lose more by gathering from and scattering to its elements' rows than it gains elsewhere.
  Value* isBetterAlongRows() {
    const auto writesRow = [&](const Op* op) {
      return llvm::any_of(op->writtenPointers(), [&](Value* pointer) { return walksRow(op, pointer); });
    };
    if (!anyOp(stage->body(), writesRow)) return b.boolean(false);
    const bool hasCalls = anyOp(stage->body(), [&](const Op* op) { return op->is<Math>() && loopAround(op); });
    const double shortest = hasCalls ? shortestRowWithCalls : shortestRow;
    Value* scattered = estimate.perRun(stage->body(), [&](const Op* op) -> Value* {
      const auto isInRow = [&](const Access& access) { return walksRow(op, access.pointer); };
      if (llvm::none_of(op->effects().accesses, isInRow)) return nullptr;
      const Contract* product = op->as<Contract>();
      Value* length = product ? entriesOf(product) : estimate.iterations(loopAround(op));
      Value* cost = b.select(b.lt(length, estimate.number(shortest)), estimate.number(0), estimate.number(scatterCost));
      return product ? b.mul(cost, length) : cost;
    });
    return b.lt(work(false), scattered);
  }

private:
  const Op* loopAround(const Op* op) const {
    do op = op->parent->parent;
    while (op != stage && !op->is<For>());
    return op == stage ? nullptr : op;
  }

  // Whether it goes along memory outside the body that is the element's alone.
  bool walksRow(const Op* op, Value* pointer) const {
    if (!op->is<ScalarAccess, Contract>() || isInside(rootOf(pointer), stage) || !dependsOnIndex(pointer, stage))
      return false;
    if (const Contract* product = op->as<Contract>()) return isFastAlone(product, stage);
    return loopAround(op) && dependsOnIndex(pointer, loopAround(op));
  }

  Value* entriesOf(const Contract* product) {
    return b.mul(estimate.count(product->rows()), estimate.count(product->columns()));
  }

  Value* work(bool inVectors) {
    return estimate.perRun(stage->body(), [&](const Op* op) -> Value* {
      if (isInAdjoint(op)) return nullptr;
      const Contract* product = op->as<Contract>();
      if (product && isFastAlone(product, stage) == inVectors) return b.mul(entriesOf(product), estimate.number(2));
      if (product && !inVectors && !willBeJoined(product))
        return b.mul(estimate.count(product->rows()), estimate.number(rowOverhead));
      if (product || vectorLoops.contains(op)) return inVectors ? nullptr : estimate.number(loopOverhead);
      return vectorLoops.contains(op->parent->parent) == inVectors ? estimate.number(costOf(op)) : nullptr;
    });
  }

  Builder& b;
  const Stage* stage;
  llvm::DenseSet<const Op*> vectorLoops;
  Precomputer before;
  Estimator estimate;
};

// That one run of the block pushes for each lane, outside its loops. A mask is as wide as a double.
std::int64_t pushedBytes(const Block* block) {
  std::int64_t bytes = 0;
  for (const Op* op : block->ops) {
    for (const Value* value : op->is<Push>() ? op->operands : Values())
      bytes += !value->type.lanes ? 0 : value->type.isBool() ? 8 : value->type.size();
    for (const Block* arm : op->is<If>() ? llvm::ArrayRef(op->blocks) : llvm::ArrayRef<Block*>())
      bytes += pushedBytes(arm);
  }
  return bytes;
}

class CheckWriter {
public:
  CheckWriter(Module& module, const Stage* stage) : b(module, nullptr, stage->location), stage(stage) {}

  void run() {
    Block* tile = stage->blocks.back();
    Block start;
    b.within(&start, [&] {
      PlainWork alone(b, stage);
      b.onlyIf(alone.isBetterAlongRows(), [&] { b.create<Bail>({}); });
      budget = alone.budget();
      budget->nameIfUnnamed("budget");
      takenBefore = taken();
      Value* numbers = b.compute<LaneNumbers>(tile->arguments[1], {Scalar::U64, true});
      lanes = b.add(b.compute<LaneMax>(numbers, Scalar::U64), b.size(1));
    });
    checkUntilCommitted(tile);
    tile->take(tile->ops.begin(), start);
  }

private:
  // Returns whether the tile can still be left after the block.
  bool checkUntilCommitted(Block* block) {
    bool canLeave = true;
    b.rewrite(block, [&](Op* op) {
      if (canLeave && op->is<If>()) {
        for (Block* arm : op->blocks) canLeave &= checkUntilCommitted(arm);
        checkRarity(op->as<If>());
        return b.block->append(op);
      }
      const auto commits = [&](const Op* each) { return this->commits(each); };
      canLeave =
          canLeave && !commits(op) && llvm::none_of(op->blocks, [&](Block* each) { return anyOp(each, commits); });
      if (!canLeave) return b.block->append(op);
      for (Block* nested : op->blocks) b.rewriteAll(nested, [&](Op* each) { appendChecked(each); });
      appendChecked(op);
    });
    return canLeave;
  }

  // Whether the plain body could no longer take over after it.
  bool commits(const Op* op) const {
    if (op->effect() == Effect::Ordered) return !op->is<Push, Bail>();
    if (op->is<For>() && op->as<For>()->reversed) return true;
    const ScalarWrite* write = op->as<ScalarWrite>();
    if (stage->saves || op->is<Delete>() || (write && write->interleaved) ||
        (op->is<Store>() && !stage->adjoint && !stage->fused))
      return false;
    if (const Contract* product = op->as<Contract>(); product && product->isInterleaved(Contract::Target)) return false;
    return llvm::any_of(op->writtenPointers(), [&](Value* pointer) {
      const Allocate* own = sourceOf<Allocate>(pointer);
      return !own || !isInside(own->parent, stage);
    });
  }

  Value* taken() { return callRuntime(b, RuntimeFunction::bytes_taken)->result(); }

  void leaveIf(Value* condition) {
    b.onlyIf(condition, [&] { b.create<Bail>({}, {}, !stage->saves); });
  }

  // A stage that saves keeps as much for the plain body.
  void checkRoomFor(Value* count, std::int64_t bytes) {
    Value* applies = stage->saves ? b.lt(budget, b.size(memoryBudget)) : b.boolean(true);
    leaveIf(
        b.both(applies, b.lt(budget, b.add(b.sub(taken(), takenBefore), b.mul(b.mul(count, b.size(bytes)), lanes)))));
  }

  // Every lane pays for the most work that any has.
  void checkShares(Value* work, Value* most) {
    Value* breakEven = b.real(Scalar::F64, 0.75 * static_cast<double>(stage->tileVectors));
    leaveIf(b.lt(b.compute<LaneSum>(work, Scalar::F64), b.mul(most, breakEven)));
  }

  void checkEvenness(const LaneMax* longest) {
    b.onlyIf(b.le(b.size(shortestUneven), longest->result()),
             [&] { checkShares(b.cast(longest->tile(), Scalar::F64), b.cast(longest->result(), Scalar::F64)); });
  }

  void checkRarity(const If* branch) {
    const AnyLane* any = branch->condition()->definedBy<AnyLane>();
    if (!any || likelyWork(branch->body()) < lightestRare) return;
    b.atStartOf(branch->body(), [&] {
      const auto inEachLane = [&](double x) { return b.compute<Splat>(b.real(Scalar::F64, x), {Scalar::F64, true}); };
      checkShares(b.select(any->operands[0], inEachLane(1), inEachLane(0)), b.real(Scalar::F64, 1));
    });
  }

  void appendChecked(Op* op) {
    const Allocate* memory = op->as<Allocate>();
    if (memory && memory->interleaved && memory->count()) checkRoomFor(memory->count(), memory->size);
    if (const For* loop = op->as<For>()) {
      if (const LaneMax* longest = loop->count()->definedBy<LaneMax>()) checkEvenness(longest);
      if (const std::int64_t bytes = pushedBytes(loop->body())) checkRoomFor(loop->count(), bytes);
    }
    if (op->is<While>() && containsOp<Push>(op->body())) b.atStartOf(op->body(), [&] { checkRoomFor(b.size(0), 0); });
    b.block->append(op);
  }

  Builder b;
  const Stage* stage;
  Value *budget = nullptr, *takenBefore = nullptr, *lanes = nullptr;
};

} // namespace

bool isTooLargeForTiles(Module& module, const Stage* stage, int vectors) {
  constexpr int usualLanes = 4;
  std::int64_t bytes = 0;
  for (const Op* op : stage->body()->ops)
    if (const Allocate* memory = op->as<Allocate>())
      bytes += (memory->count() ? memory->count()->integer().value_or(0) : 1) * memory->size * vectors * usualLanes;
  Block discarded;
  Builder b(module, &discarded);
  return bytes > cacheBudget && bytes > PlainWork(b, stage).budget()->integer().value_or(memoryBudget);
}

// A tile gathers what it reads and scatters what it writes, where the plain body goes along the arrays.
bool isTooLightForTiles(const Stage* stage) {
  double accesses = 0, work = 0;
  bool writesElements = false;
  for (const Op* op : stage->body()->ops) {
    if (!op->blocks.empty() || !(op->isPure() || op->is<ScalarAccess>()) || op->is<Math, Special, ThreadCopy>())
      return false;
    const ScalarAccess* access = op->as<ScalarAccess>();
    if (!access || isInside(rootOf(access->address()), stage)) {
      work += costOf(op);
    } else {
      ++accesses;
      writesElements |= op->is<ScalarWrite>();
    }
  }
  return writesElements && work < accesses * scatterCost / 2;
}

void addTileChecks(Module& module, const Stage* stage) {
  if (!(stage->saves && stage->adjoint)) CheckWriter(module, stage).run();
}

} // namespace sgc
