// Turns a loop whose iterations are independent into a stage, which can then be fused and batched. The loop stays as
// the alternative, unless the sizes are known.
#include "IR/Clone.h"
#include "Transforms/Passes.h"
#include "Transforms/Raising/Cost.h"
#include "Transforms/Raising/Independence.h"

namespace sgc {
namespace {

struct Plan {
  For* loop;
  Block* preparation; // for in front of it
  Value* condition;
  llvm::SmallVector<const Allocate*> scratch;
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
      if (!op->is<Stage>() && !(op->is<For>() && plan(op->as<For>())))
        for (const Block* nested : op->blocks) planWithin(nested);
  }

  bool plan(For* loop) {
    const auto computesDerivative = [&](const Op* op) { return op->isPure() && activity.isActive(op->result()); };
    if (!anyOp(loop->body(), computesDerivative) || (!isEager && loop->count()->integer().value_or(16) < 16))
      return false;
    b.block = b.module.addBlock(nullptr);
    b.location = loop->location;
    const Independence found = buildIndependence(b, wholeCall, inFunction, loop);
    if (found.obstacle) {
      if (!isInLoop(loop->parent) && anyOp(loop->body(), repeats))
        diagnostics.remark(found.obstacle->location, "not run as a map_reduce: " + found.reason.str());
      return false;
    }
    const auto scratch = found.scratch.getArrayRef();
    if (!isEager && !isFasterInTiles(b.module, activity, loop, scratch)) return false;
    Value* isLong = isEager ? b.boolean(true) : buildIsLongEnough(b, wholeCall, activity, loop, scratch);
    Value* condition = b.both(found.holds, isLong);
    if (condition->integer() == 0) return false;
    plans.push_back({loop, b.block, condition, llvm::to_vector(scratch)});
    return true;
  }

  void raise(const Plan& plan) {
    For* loop = plan.loop;
    b.rewrite(loop->parent, [&](Op* op) {
      if (op != loop) return b.block->append(op);
      b.block->take(b.block->ops.end(), *plan.preparation);
      b.within(b.createAlternative(plan.condition, loop), [&] { b.block->yields = writeStage(plan); });
    });
    diagnostics.remark(loop->location, std::string("these iterations are independent, so they run as a map_reduce on "
                                                   "this rank") +
                                           (plan.condition->isConstant() ? "" : " if there is enough work"));
  }

  Values writeStage(const Plan& plan) {
    const For* loop = plan.loop;
    Stage* stage = b.create<Stage>({b.zero(Scalar::Ptr), loop->count()}, Type(Scalar::Ptr));
    stage->raised = true;
    Cloner copies(b.module);
    copies.map(loop->index(), b.module.addArgument(b.module.addBlock(stage), Scalar::U64));
    for (unsigned k = 0; k < loop->carriedCount(); ++k)
      copies.map(loop->carried(k), b.real(loop->carried(k)->type, -0.0));
    b.within(stage->body(), [&] {
      for (const Allocate* array : plan.scratch) allocateOwn(array, loop, copies);
      for (Value* term : copies.cloneOps(loop->body(), b.block)) b.block->yields.push_back(b.cast(term, Scalar::F64));
    });
    Values sums;
    for (const auto [k, result] : llvm::enumerate(loop->results)) {
      Value* sum = b.module.addResult(stage, Scalar::F64, result->name);
      sums.push_back(b.cast(b.add(b.cast(loop->initial(k), Scalar::F64), sum), result->type.scalar));
    }
    return sums;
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
