#include "Analysis/Sums.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {
namespace {

// Follows the values that are the sum so far, and fails at any other use of one.
class SumFollower {
public:
  llvm::DenseSet<const Value*> sums;

  // The block must yield sums for just those of its targets that are sums.
  bool follow(const Block* block, llvm::ArrayRef<Value*> targets, bool definesTargets) {
    if (!llvm::all_of(block->ops, [&](const Op* op) { return follow(op); })) return false;
    if (endsInThrow(block)) return true;
    return llvm::all_of(llvm::zip(llvm::reverse(block->yields), llvm::reverse(targets)), [&](auto each) {
      const auto [yield, target] = each;
      if (definesTargets && isSum(yield)) sums.insert(target);
      return isSum(yield) == isSum(target);
    });
  }

private:
  bool isSum(const Value* value) const { return sums.contains(value); }

  bool follow(const Op* op) {
    if (op->is<If>())
      return follow(op->blocks[0], op->results, true) && follow(op->blocks[1], op->results, endsInThrow(op->blocks[0]));
    if (const Loop* loop = op->as<Loop>()) {
      for (unsigned k = 0; k < loop->carriedCount(); ++k)
        if (isSum(loop->initial(k))) sums.insert(loop->carried(k)), sums.insert(loop->results[k]);
      return follow(op->body(), op->results, false);
    }
    const auto uses = llvm::count_if(op->operands, [&](const Value* operand) { return isSum(operand); });
    if (uses == 0 || !op->blocks.empty()) return op->blocks.empty();
    const bool keepsSum = op->is<Select>() ? uses == 2
                          : op->is<Sub>()  ? uses == 1 && isSum(op->operands[0])
                                           : op->is<Add, Cast>() && uses == 1;
    return keepsSum && op->result()->type.isReal() && sums.insert(op->result()).second;
  }
};

} // namespace

bool isOnlyAddedTo(const Loop* loop, unsigned k) {
  SumFollower follower{{loop->carried(k), loop->results[k]}};
  return loop->results[k]->type.isReal() && follower.follow(loop->body(), loop->results, false);
}

} // namespace sgc
