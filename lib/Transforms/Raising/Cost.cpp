#include "Transforms/Raising/Cost.h"

#include "Transforms/Loops/LoopCost.h"
#include "Transforms/Loops/LoopNest.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {
namespace {

// In the units of `costOf`.
constexpr double loopOverhead = 10, savedValue = 2, gather = 1, gatherAndScatter = 3;
constexpr double vectorGain = 4;
constexpr double fewestIterations = 16, stageOverhead = 4000, perRealCopied = 4, plentyOfWork = 1e7;

class CostComparison {
public:
  double inTiles = 0, asLoops = 0;

  CostComparison(Module& module, const Activity& activity, const For* loop, llvm::ArrayRef<const Allocate*> scratch)
      : module(module), activity(activity), loop(loop), scratch(scratch) {
    add(loop->body(), 1, isVectorLoop(module, loop));
  }

private:
  // A row that an inner loop reads again and again is copied once.
  bool isGathered(const ScalarAccess* access) const {
    const Value* root = rootOf(access->address());
    if (llvm::is_contained(scratch, root->op) || (root->definedBy<Allocate>() && isInside(root, loop))) return false;
    const Op* around = access->parent->parent == loop ? loop : access->parent->outer()->parent;
    const bool isReused = around != loop && around->is<For>() && !dependsOnIndex(access->address(), around);
    return dependsOnIndex(access->address(), loop) && !isReused;
  }

  void add(const Block* block, double times, bool isVectorised) {
    for (const Op* op : endsInThrow(block) ? std::vector<Op*>() : block->ops) {
      if (isProductLoop(op)) continue;
      const ScalarAccess* access = op->as<ScalarAccess>();
      if (access && isGathered(access)) inTiles += times * (activity.at(access->address()) ? gatherAndScatter : gather);
      else inTiles += times * costOf(op) / vectorGain;
      asLoops +=
          times * (costOf(op) / (isVectorised ? vectorGain : 1) + (op->is<Math, Special, Div>() ? savedValue : 0));
      if (op->is<Loop>()) asLoops += times * loopOverhead;
      for (const Block* nested : op->blocks) add(nested, times * likelyRuns(op), isVectorLoop(module, op));
    }
  }

  Module& module;
  const Activity& activity;
  const For* loop;
  llvm::ArrayRef<const Allocate*> scratch;
};

} // namespace

bool isFasterInTiles(Module& module, const Activity& activity, const For* loop,
                     llvm::ArrayRef<const Allocate*> scratch) {
  const CostComparison costs(module, activity, loop, scratch);
  return !isProductLoop(loop) && costs.inTiles < costs.asLoops;
}

Value* buildIsLongEnough(Builder& b, const PointsTo& pointsTo, const Activity& activity, const For* loop,
                         llvm::ArrayRef<const Allocate*> scratch) {
  Precomputer before(b, [&](Value* value) { return precedes(value, loop) ? value : nullptr; });
  Estimator estimate(before);
  const auto realsIn = [&](const Allocate* array) {
    return b.mul(estimate.count(array->countOrOne(b)), estimate.number(static_cast<double>(array->size) / 8));
  };
  Value* iterations = estimate.iterations(loop);
  Value* work = estimate.total(loop, [&](const Op* op) { return estimate.number(costOf(op)); });
  for (const Allocate* array : scratch) work = b.sub(work, b.mul(iterations, realsIn(array)));

  llvm::SetVector<const Allocate*> read;
  walkEach<Load>(loop->body(), [&](const Load* load) {
    for (const Place place : activity.isActive(load->result()) ? pointsTo.of(load->address()) : Places())
      if (const Op* site = place.object->site; site && site->is<Allocate>() && !isInside(site->parent, loop))
        read.insert(site->as<Allocate>());
  });
  Value* reals = estimate.number(0);
  for (const Allocate* array : read) {
    // One that a loop allocates is likely a row among as many others.
    Value* own = realsIn(array);
    reals = b.add(reals, isInLoop(array->parent) && !precedes(array->result(), loop) ? b.mul(own, iterations) : own);
  }
  const auto pays = [&](Value* copied) {
    return b.le(b.add(estimate.number(stageOverhead), b.mul(copied, estimate.number(perRealCopied))), work);
  };
  if (pays(reals)->integer() == 0 && work->real() < plentyOfWork) return b.boolean(false);
  Value* parameters = b.cast(callRuntime(b, RuntimeFunction::parameter_reals)->result(), Scalar::F64);
  return b.both(b.le(estimate.number(fewestIterations), iterations),
                b.either(b.le(estimate.number(plentyOfWork), work), pays(b.add(reals, parameters))));
}

} // namespace sgc
