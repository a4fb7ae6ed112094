#include "AD/Reverse/SkipZeroCotangents.h"

#include "IR/Clone.h"

#include <llvm/ADT/DenseSet.h>

#include <cmath>

namespace sgc {
namespace {

// Whether a cotangent has come through a choice, or through memory that most often follows one.
bool mayOftenBeZero(const Value* cotangent) {
  const Op* op = cotangent->op;
  if (!op) return false;
  if (op->is<Select, If, Load>()) return true;
  return op->is<Product, Neg, Cast, Limit>() && mayOftenBeZero(op->operands[0]);
}

// Follows what is zero if the loop's cotangents are.
class ZeroFollower {
public:
  llvm::DenseSet<const Value*> zeros;

  // Whether the block then adds only zeros to memory.
  bool addsNothing(const Block* block) {
    return llvm::all_of(block->ops, [&](const Op* op) { return addsNothing(op); });
  }

  bool keepsAll(const Loop* loop) {
    for (unsigned k = 0; k < loop->carriedCount(); ++k)
      if (isZero(loop->initial(k))) zeros.insert(loop->carried(k)), zeros.insert(loop->results[k]);
      else sums[loop->carried(k)] = sums[loop->results[k]] = sumOf(loop->initial(k));
    return addsNothing(loop->body()) && llvm::all_of(llvm::seq(loop->carriedCount()), [&](unsigned k) {
             return isZero(loop->carried(k)) ? isZero(loop->next(k)) : sumOf(loop->next(k)) == sumOf(loop->carried(k));
           });
  }

private:
  bool isZero(const Value* value) const { return zeros.contains(value) || value->real() == 0.0; }
  // The earliest value that it is known to equal.
  const Value* sumOf(const Value* value) const { return sums.contains(value) ? sums.lookup(value) : value; }

  bool addsNothing(const Op* op) {
    if (const Accumulate* addition = op->as<Accumulate>()) return isZero(addition->value());
    if (op->is<For>()) return keepsAll(op->as<For>());
    if (op->is<If>()) {
      if (!addsNothing(op->blocks[0]) || !addsNothing(op->blocks[1])) return false;
      for (const auto [result, x, y] : llvm::zip(op->results, op->blocks[0]->yields, op->blocks[1]->yields))
        if (isZero(x) && isZero(y)) zeros.insert(result);
      return true;
    }
    if (!op->isPure()) return op->is<Load, Pop>();
    const auto zero = [&](unsigned k) { return isZero(op->operands[k]); };
    const auto isFinite = [&](unsigned k) { return std::isfinite(op->operands[k]->real().value_or(NAN)); };
    const bool givesZero = op->is<MulOrZero>()  ? zero(0)
                           : op->is<Mul>()      ? (zero(0) && isFinite(1)) || (zero(1) && isFinite(0))
                           : op->is<Add, Sub>() ? zero(0) && zero(1)
                           : op->is<Select>()   ? zero(1) && zero(2)
                           : op->is<Limit>()    ? zero(0) && zero(2)
                                                : op->is<Neg, Cast>() && op->result()->type.isReal() && zero(0);
    if (givesZero) zeros.insert(op->result());
    else if (op->is<Add, Sub>() && zero(1)) sums[op->result()] = sumOf(op->operands[0]);
    return true;
  }

  llvm::DenseMap<const Value*, const Value*> sums;
};

// Null if skipping would change something, or is unlikely to happen.
Value* buildHasCotangent(Builder& b, const For* loop) {
  ZeroFollower follower;
  Values seeds;
  for (unsigned k = 0; k < loop->carriedCount(); ++k)
    if (loop->initial(k)->type.isReal() && mayOftenBeZero(loop->initial(k)))
      follower.zeros.insert(seeds.emplace_back(loop->initial(k)));
  if (seeds.empty() || !follower.keepsAll(loop)) return nullptr;
  Value* any = b.boolean(false);
  for (Value* seed : seeds) any = b.either(any, b.ne(seed, b.zero(seed->type)));
  return any;
}

} // namespace

void skipZeroCotangents(Module& module, Block* block) {
  Builder b(module, block);
  b.rewriteAll(block, [&](Op* op) {
    For* loop = op->as<For>();
    Value* runs = loop && loop->reversed && isInLoop(b.block) ? buildHasCotangent(b, loop) : nullptr;
    if (!runs) return b.block->append(op);
    Block* skipping = b.createAlternative(runs, loop);
    If* choice = skipping->parent->as<If>();
    std::swap(choice->blocks[0], choice->blocks[1]);
    choice->shortcut = true;
    skipping->yields.assign(loop->initials().begin(), loop->initials().end());
    // All that is left of this copy takes the saved values off the tape.
    if (!containsOp<Pop>(loop->body())) return;
    b.rewriteAll(Cloner(module).clone(loop, skipping)->body(), [&](Op* inner) {
      if (!inner->is<Accumulate>()) b.block->append(inner);
    });
  });
}

} // namespace sgc
