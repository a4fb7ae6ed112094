#include "Analysis/Aliasing.h"
#include "Transforms/Transforms.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

bool mayTrap(const Op* op) {
  return (op->is(Kind::Div) || op->is(Kind::Rem)) && op->result()->type.isInteger() &&
         op->operands[1]->integer().value_or(0) <= 0;
}

class Hoister {
public:
  Hoister(Module& module, Function& function) : b(module, function.body), aliasing(function) {}

  bool changed = false;

  void hoistWithin(Block* block) {
    b.rewrite(block, [&](Op* op) {
      for (Block* nested : op->blocks) hoistWithin(nested);
      if (op->repeats() && op->blocks.size() == 1) hoistFrom(op);
      block->append(op);
    });
  }

private:
  // Whether `op` gives the same in every pass. `outermost` is the op being moved, which may hold `op`.
  bool isInvariant(const Op* op, const Op* outermost, const Op* loop) {
    const auto isAvailable = [&](Value* value) {
      return !isInside(resolved(value), loop) || isInside(resolved(value), outermost);
    };
    if (!llvm::all_of(op->operands, isAvailable)) return false;
    if (op->is(Kind::Load)) return !aliasing.mayClobber(loop, op);
    if (op->effect() == Effect::Nested)
      return llvm::all_of(op->blocks, [&](const Block* block) {
        return llvm::all_of(block->yields, isAvailable) &&
               llvm::all_of(block->ops, [&](const Op* inner) { return isInvariant(inner, outermost, loop); });
      });
    // These belong to the thread or the tile that runs a body.
    const bool isOfBody =
        op->is(Kind::Private) || op->is(Kind::Seed) || (op->info().effect == Effect::None && op->result()->type.lanes);
    return op->info().effect == Effect::None && !(isOfBody && loop->is(Kind::Stage));
  }

  // Runs `op` before the loop, but only if the loop would have run.
  void moveUnderGuard(Op* op, Value* runs) {
    if (op->is(Kind::Load) && !op->result()->type.lanes) {
      Value* mask = op->mask() ? b.binary(Kind::And, op->mask(), runs) : runs;
      op->operands.assign({op->operands[0], mask});
      return b.block->append(op);
    }
    Op* guard = b.createIf(runs);
    guard->body()->append(op);
    for (Value*& result : op->results) {
      result->op = guard;
      guard->results.push_back(result);
      guard->blocks[1]->yields.push_back(b.zero(result->type));
    }
    op->results.clear();
    for (const Value* result : guard->results) guard->body()->yields.push_back(b.module.addResult(op, result->type));
  }

  void hoistFrom(Op* loop) {
    Block* body = loop->body();
    bool isReached = true; // in every pass
    std::vector<Op*> staying;
    for (Op* op : body->ops) {
      const bool isSafe = op->is(Kind::Load) ? aliasing.isSafeToLoad(op->operands[0], op->accessType())
                                             : op->blocks.empty() && !mayTrap(op);
      if ((!isSafe && !isReached) || !isInvariant(op, op, loop)) {
        staying.push_back(op);
        isReached = isReached && !mayThrow(op);
        continue;
      }
      b.location = op->location;
      if (isSafe || loop->is(Kind::Loop)) b.block->append(op);
      else moveUnderGuard(op, b.isPositive(loop->operands[loop->is(Kind::Stage) ? 1 : 0]));
      changed = true;
    }
    body->ops = std::move(staying);
  }

  Builder b;
  Aliasing aliasing;
};

} // namespace

bool hoistInvariants(Module& module, Function& function) {
  Hoister hoister(module, function);
  hoister.hoistWithin(function.body);
  return hoister.changed;
}

} // namespace sgc
