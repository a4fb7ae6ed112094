// A reproducible sum clears and adds a copy of the gradient for each block of elements. Where an element looks up a
// few entries of a long vector, that outweighs the block's own work, unless the block is longer.
#include "Analysis/Activity.h"
#include "Transforms/Loops/LoopCost.h"
#include "Transforms/Loops/LoopNest.h"
#include "Transforms/Passes.h"

namespace sgc {
namespace {

// In the units of `costOf`: the work that a block should do for each real that it copies.
constexpr double workPerReal = 4;

bool looksUpCapturedReals(const Activity& activity, const Stage* stage) {
  return anyOp(stage->body(), [&](const Op* op) {
    return op->is<Load, Contract>() && llvm::any_of(op->effects().accesses, [&](const Access& access) {
             return access.mode == Access::Read && !access.type.isPointer() && activity.at(access.pointer) &&
                    !elementsOf(access.pointer) && !rootOf(access.pointer)->definedBy<Allocate>() &&
                    dependsOnIndex(access.pointer, stage);
           });
  });
}

// The prelude's call, whose last operand is the shortest block.
Op* choiceOfLayout(const Stage* stage) {
  const std::vector<Op*>& ops = stage->parent->ops;
  const auto found = std::find_if(std::ranges::find(ops.rbegin(), ops.rend(), stage), ops.rend(), [&](const Op* op) {
    const NativeCall* call = op->as<NativeCall>();
    return call && call->code.contains("detail::layout_to_sum_on(") && call->operands[0] == stage->placement();
  });
  return found == ops.rend() ? nullptr : *found;
}

} // namespace

bool lengthenBlocks(Module& module, Function* entry) {
  std::vector<std::pair<const Stage*, Op*>> sums;
  for (const Function* function : reachableFrom(entry))
    walkEach<Stage>(function->body, [&](const Stage* stage) {
      if (Op* choice = choiceOfLayout(stage)) sums.emplace_back(stage, choice);
    });
  if (sums.empty()) return false;
  const PointsTo pointsTo(entry);
  const Activity activity(pointsTo);
  llvm::erase_if(sums, [&](const auto& sum) { return !looksUpCapturedReals(activity, sum.first); });

  Builder b(module, nullptr);
  for (const auto& [stage, choice] : sums)
    b.rewrite(choice->parent, [&](Op* op) {
      if (op == choice) {
        // Every rank must choose alike, so no count that only a run knows may enter this.
        const auto realsPerElement = static_cast<std::int64_t>(1 + likelyWork(stage->body()) / workPerReal);
        op->operands.back() = callRuntime(b, RuntimeFunction::shortest_block, b.size(realsPerElement))->result();
      }
      b.block->append(op);
    });
  return !sums.empty();
}

} // namespace sgc
