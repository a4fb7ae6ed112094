#include "Analysis/Aliasing.h"
#include "Transforms/Transforms.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace sgc {
namespace {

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
  // What can leave a loop or a body. The arrays are those that each element would fill in the same way.
  struct Invariants {
    const Op* loop;
    llvm::SmallPtrSet<const Value*, 4> arrays = {};
    llvm::SmallPtrSet<const Op*, 16> ops = {};
  };

  // Whether `op` does the same in every pass. `outermost` is the op being moved, which may hold `op`.
  bool isInvariant(const Op* op, const Op* outermost, const Invariants& found) {
    const auto isAvailable = [&](Value* use) {
      const Value* value = resolved(use);
      return !isInside(value, found.loop) || isInside(value, outermost) || found.ops.contains(value->op);
    };
    const auto movesAlong = [&](const Value* root) {
      return found.arrays.contains(root) || (endsWithBlock(root->op) && isInside(root, outermost));
    };
    if (!llvm::all_of(op->operands, isAvailable)) return false;
    if (endsWithBlock(op)) return movesAlong(op->result());
    if (op->is(Kind::Store) || op->is(Kind::Accumulate)) return movesAlong(rootOf(op->address()));
    if (op->is(Kind::Load)) return movesAlong(rootOf(op->address())) || !aliasing.mayClobber(found.loop, op);
    if (op->effect() == Effect::Nested)
      return llvm::all_of(op->blocks, [&](const Block* block) {
        return llvm::all_of(block->yields, isAvailable) &&
               llvm::all_of(block->ops, [&](const Op* inner) { return isInvariant(inner, outermost, found); });
      });
    // These belong to the thread or the tile that runs a body.
    const bool isOfBody =
        op->is(Kind::Private) || op->is(Kind::Seed) || (op->info().effect == Effect::None && op->result()->type.lanes);
    return op->info().effect == Effect::None && !(isOfBody && found.loop->is(Kind::Stage));
  }

  bool isSafeAnywhere(const Op* op) const {
    if (op->is(Kind::Load)) return aliasing.isSafeToLoad(op->operands[0], op->accessType());
    return op->is(Kind::Local) || (op->info().effect == Effect::None && !mayTrap(op));
  }

  // Returns false if an array has to stay after all: if what stays writes it, or reads it before it is complete.
  bool findInvariantOps(Invariants& found) {
    found.ops.clear();
    const std::size_t arrays = found.arrays.size();
    llvm::SmallPtrSet<const Value*, 4> read;
    bool isReached = true; // in every pass
    for (Op* op : found.loop->body()->ops) {
      const bool moves = (isReached || isSafeAnywhere(op)) && isInvariant(op, op, found);
      if (moves) found.ops.insert(op);
      else isReached = isReached && !mayThrow(op);
      if (found.arrays.empty()) continue;
      const auto noteAccess = [&](const Op* access) {
        for (Value* pointer : moves ? Values() : readPointers(access)) read.insert(rootOf(pointer));
        const Value* written = access->effect() == Effect::Write ? rootOf(access->address()) : nullptr;
        if (written && (!moves || read.contains(written))) found.arrays.erase(written);
      };
      noteAccess(op);
      for (const Block* nested : op->blocks) walk(nested, noteAccess);
    }
    return found.arrays.size() == arrays;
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
    Invariants found{loop};
    for (const Op* op : loop->body()->ops)
      if (loop->is(Kind::Stage) && endsWithBlock(op) && aliasing.isPrivate(op->result()))
        found.arrays.insert(op->result());
    while (!findInvariantOps(found)) continue;
    changed |= !found.ops.empty();
    std::erase_if(loop->body()->ops, [&](Op* op) {
      if (!found.ops.contains(op)) return false;
      b.location = op->location;
      Value* runs = isSafeAnywhere(op) || loop->is(Kind::Loop)
                        ? nullptr
                        : b.isPositive(loop->operands[loop->is(Kind::Stage) ? 1 : 0]);
      if (op->is(Kind::Scratch)) op->operands[0] = b.select(runs, op->operands[0], b.size(0));
      if (runs && !op->is(Kind::Scratch)) moveUnderGuard(op, runs);
      else b.block->append(op);
      return true;
    });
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
