// Turns a loop whose iterations are independent into a stage, which can then be fused and batched. The loop stays as
// the alternative, unless the sizes are known. The stage of a parallel loop has threads. If it would gain nothing from
// tiles, its elements are a few long blocks of iterations.
#include "IR/Clone.h"
#include "Transforms/Passes.h"
#include "Transforms/Raising/Cost.h"
#include "Transforms/Raising/Independence.h"
#include "Transforms/Raising/Threading.h"

namespace sgc {
namespace {

struct Plan {
  For* loop;
  Block* preparation; // for in front of it
  Value* condition;
  llvm::SmallVector<const Allocate*> scratch = {};
  Value* shares = nullptr;                // if the loop is parallel
  std::optional<Threading> inBlocks = {}; // unless the elements are its iterations
};

class LoopRaiser {
public:
  LoopRaiser(Module& module, Function* entry, bool isEager, Diagnostics& diagnostics)
      : b(module, nullptr), wholeCall(entry), inFunction(PointsTo::within(*entry)), activity(wholeCall),
        isEager(isEager), diagnostics(diagnostics) {}

  // The analyses cannot follow the changes, so all is decided first.
  bool run(Block* body) {
    planWithin(body);
    for (const Plan& plan : plans) raise(plan);
    return !plans.empty();
  }

private:
  void planWithin(const Block* block) {
    for (Op* op : endsInThrow(block) ? std::vector<Op*>() : block->ops)
      if (!op->is<Stage>() && !(op->is<For>() && (plan(op->as<For>()) || planBlocks(op->as<For>()))))
        for (const Block* nested : op->blocks) planWithin(nested);
  }

  bool plan(For* loop) {
    const auto computesDerivative = [&](const Op* op) { return op->isPure() && activity.isActive(op->result()); };
    if (loop->parallel == Parallel::threads || !anyOp(loop->body(), computesDerivative) ||
        (!isEager && loop->count()->integer().value_or(16) < 16))
      return false;
    b.block = b.module.addBlock(nullptr);
    b.location = loop->location;
    const Independence found = buildIndependence(b, wholeCall, inFunction, loop);
    if (found.obstacle) {
      if (loop->parallel == Parallel::no && !isInLoop(loop->parent) && anyOp(loop->body(), repeats))
        diagnostics.remark(found.obstacle->location, "not run as a map_reduce: " + found.reason.str());
      return false;
    }
    const auto scratch = found.scratch.getArrayRef();
    if (!isEager && !isFasterInTiles(b.module, activity, loop, scratch)) return false;
    Value* isLong = isEager ? b.boolean(true) : buildIsLongEnough(b, wholeCall, activity, loop, scratch);
    Value* condition = b.both(found.holds, isLong);
    if (condition->integer() == 0) return false;
    Value* shares = loop->parallel == Parallel::no ? nullptr : buildShares(b, loop, isEager);
    plans.push_back({loop, b.block, condition, llvm::to_vector(scratch), shares});
    return true;
  }

  bool planBlocks(For* loop) {
    if (loop->parallel == Parallel::no) return false;
    Threading found = findThreading(wholeCall, loop);
    if (found.obstacle) {
      diagnostics.remark(found.obstacle->location, "the parallel loop runs on one thread: " + found.reason.str());
      return false;
    }
    b.block = b.module.addBlock(nullptr);
    b.location = loop->location;
    Value* shares = buildShares(b, loop, isEager);
    Value* condition = b.both(b.lt(b.size(1), shares), b.lt(b.size(1), loop->count()));
    plans.push_back(
        {.loop = loop, .preparation = b.block, .condition = condition, .shares = shares, .inBlocks = std::move(found)});
    return true;
  }

  void raise(const Plan& plan) {
    For* loop = plan.loop;
    b.rewrite(loop->parent, [&](Op* op) {
      if (op != loop) return b.block->append(op);
      b.block->take(b.block->ops.end(), *plan.preparation);
      b.within(b.createAlternative(plan.condition, loop), [&] { b.block->yields = writeStage(plan); });
    });
    loop->parallel = Parallel::no;
    const char* form = plan.inBlocks ? "this parallel loop runs in blocks, on threads"
                       : plan.shares ? "this parallel loop runs as a map_reduce on this rank's threads"
                                     : "these iterations are independent, so they run as a map_reduce on this rank";
    diagnostics.remark(loop->location,
                       std::string(form) + (plan.condition->isConstant() ? "" : " if there is enough work"));
  }

  // Blocks that are side by side may have to be reversed in turn, so each thread has two.
  Stage* createStage(const Plan& plan) {
    Value *count = plan.loop->count(), *placement = b.zero(Scalar::Ptr);
    if (plan.shares) {
      Value* most = b.mul(plan.shares, b.size(plan.inBlocks ? 2 : 1));
      Value* chunks = plan.loop->parallel == Parallel::threads ? count : b.select(b.lt(count, most), count, most);
      placement = callRuntime(b, RuntimeFunction::plan_team, {plan.shares, chunks})->result();
      if (plan.inBlocks) count = chunks;
    }
    Stage* stage =
        b.create<Stage>({placement, count}, Type(Scalar::Ptr), plan.inBlocks ? Schedule::blocks : Schedule::chunks);
    stage->raised = true;
    stage->threaded = plan.shares != nullptr;
    b.module.addArgument(b.module.addBlock(stage), Scalar::U64, plan.inBlocks ? "block" : "");
    return stage;
  }

  Values writeStage(const Plan& plan) {
    const For* loop = plan.loop;
    Stage* stage = createStage(plan);
    b.within(stage->body(), [&] {
      const bool isRun = plan.inBlocks && loop->parallel != Parallel::threads;
      const Values zeros = llvm::map_to_vector<4>(loop->results, [&](Value* sum) { return b.real(sum->type, -0.0); });
      for (Value* term : isRun ? writeRun(plan, stage, zeros) : writeIteration(plan, b.block->arguments[0], zeros))
        b.block->yields.push_back(b.cast(term, Scalar::F64));
    });
    Values sums;
    for (const auto [k, result] : llvm::enumerate(loop->results)) {
      Value* sum = b.module.addResult(stage, Scalar::F64, result->name);
      sums.push_back(b.cast(b.add(b.cast(loop->initial(k), Scalar::F64), sum), result->type.scalar));
    }
    return sums;
  }

  Values writeRun(const Plan& plan, const Stage* stage, const Values& zeros) {
    const auto startOf = [&](Value* block) { return b.div(b.mul(block, plan.loop->count()), stage->size()); };
    Value *block = b.block->arguments[0], *first = startOf(block);
    For* run = b.createFor(b.sub(startOf(b.add(block, b.size(1))), first));
    Values sums;
    for (Value* zero : zeros) sums.push_back(run->carried(run->addCarried(b.module, zero)));
    b.within(run->body(), [&] { b.block->yields = writeIteration(plan, b.add(first, run->index()), sums); });
    return run->results;
  }

  // Returns the sums, with its terms added.
  Values writeIteration(const Plan& plan, Value* index, const Values& sums) {
    const For* loop = plan.loop;
    Cloner copies(b.module);
    copies.map(loop->index(), index);
    for (const auto [k, sum] : llvm::enumerate(sums)) copies.map(loop->carried(k), sum);
    for (const Allocate* array : plan.scratch) allocateOwn(array, loop, copies);
    Block* iteration = b.module.addBlock(nullptr);
    const Values terms = copies.cloneOps(loop->body(), iteration);
    if (plan.inBlocks) postponeAdditions(loop->body(), iteration, plan.inBlocks->sharedAdditions);
    b.block->take(b.block->ops.end(), *iteration);
    return terms;
  }

  void postponeAdditions(const Block* original, Block* copy, const llvm::DenseSet<const Op*>& additions) {
    b.rewrite(copy, [&, twins = original->ops.begin()](Op* op) mutable {
      const Op* twin = *twins++;
      for (const auto [from, to] : llvm::zip(twin->blocks, op->blocks)) postponeAdditions(from, to, additions);
      if (additions.contains(twin)) b.create<AddLater>({op->operands[0], termAddedBy(op)});
      else b.block->append(op);
    });
  }

  void allocateOwn(const Allocate* array, const For* loop, Cloner& copies) {
    copies.clone(array, b.block)->region = Region::block;
    const auto rederive = [&](const auto& self, Value* pointer) -> void {
      if (copies[pointer] != pointer) return;
      self(self, pointer->definedBy<AddressOp>()->base());
      copies.clone(pointer->op, b.block);
    };
    forEachUse(loop->body(), [&](Value*& use, Block*) {
      if (!isInside(use, loop) && rootOf(use) == array->result()) rederive(rederive, use);
    });
  }

  Builder b;
  const PointsTo wholeCall, inFunction;
  const Activity activity;
  bool isEager;
  Diagnostics& diagnostics;
  std::vector<Plan> plans;
};

} // namespace

bool raiseLoops(Module& module, Function* entry, bool isEager, Diagnostics& diagnostics) {
  return containsOp<For>(entry->body) && LoopRaiser(module, entry, isEager, diagnostics).run(entry->body);
}

} // namespace sgc
