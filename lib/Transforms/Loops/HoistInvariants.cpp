#include "Analysis/Aliasing.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace sgc {
namespace {

class Hoister {
public:
  Hoister(Module& module, Function& function) : b(module, function.body), aliasing(function) {}

  bool changed = false;

  void hoistWithin(Block* block) {
    b.rewriteAll(block, [&](Op* op) {
      if (repeats(op) && op->blocks.size() == 1) hoistFrom(op->as<BlockOp>());
      b.block->append(op);
    });
  }

private:
  // What can leave a loop or a body. The arrays are those that each element would fill in the same way.
  struct Invariants {
    const Op* loop;
    llvm::SmallPtrSet<const Value*, 4> arrays = {};
    llvm::SmallPtrSet<const Op*, 16> ops = {};
  };

  // Whether `op` does the same in every iteration. `outermost` is the op being moved, which may hold `op`.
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
    if (const ScalarAccess* access = op->as<ScalarAccess>())
      return movesAlong(rootOf(access->address())) || (op->is<Load>() && !aliasing.mayClobber(found.loop, access));
    if (op->effect() == Effect::Nested)
      return llvm::all_of(op->blocks, [&](const Block* block) {
        return llvm::all_of(block->yields, isAvailable) &&
               llvm::all_of(block->ops, [&](const Op* inner) { return isInvariant(inner, outermost, found); });
      });
    // These belong to the thread or the tile that runs a body.
    const bool isOfBody = op->is<ThreadCopy, Seed>() || (op->isPure() && op->result()->type.lanes);
    return op->isPure() && !(isOfBody && found.loop->is<Stage>());
  }

  bool isSafeAnywhere(const Op* op) const {
    if (const Load* load = op->as<Load>()) return aliasing.isSafeToLoad(load->address(), load->type());
    return (op->is<Allocate>() && localAt(op->result())) || (op->isPure() && !op->effects().mayTrap);
  }

  // Such a check protects only what changes too.
  static bool checksChangingIndex(const Op* op, const Invariants& found) {
    const Fail* failure = failureOf(op);
    if (!failure || failure->shown().empty()) return false;
    const auto comesFromIteration = [&](const auto& self, Value* value, int depth) -> bool {
      if (llvm::is_contained(found.loop->body()->arguments, resolved(value))) return true;
      const Op* source = resolved(value)->op;
      return source && depth > 0 && isInside(source->parent, found.loop) && (source->isPure() || source->is<Load>()) &&
             llvm::any_of(source->operands, [&](Value* operand) { return self(self, operand, depth - 1); });
    };
    constexpr int deepest = 8;
    return comesFromIteration(comesFromIteration, failure->shown()[0], deepest);
  }

  // Returns false if an array has to stay after all: if what stays writes it, or reads it before it is complete.
  bool findInvariantOps(Invariants& found) {
    found.ops.clear();
    const std::size_t arrays = found.arrays.size();
    llvm::SmallPtrSet<const Value*, 4> read;
    bool isReached = true; // in every iteration
    for (Op* op : found.loop->body()->ops) {
      const bool moves = (isReached || isSafeAnywhere(op)) && isInvariant(op, op, found);
      if (moves) found.ops.insert(op);
      else isReached = isReached && (!mayThrow(op) || checksChangingIndex(op, found));
      if (found.arrays.empty()) continue;
      const auto noteAccess = [&](const Op* access) {
        for (Value* pointer : moves ? Values() : access->readPointers()) read.insert(rootOf(pointer));
        for (Value* pointer : access->writtenPointers())
          if (!moves || read.contains(rootOf(pointer))) found.arrays.erase(rootOf(pointer));
      };
      noteAccess(op);
      for (const Block* nested : op->blocks) walk(nested, noteAccess);
    }
    return found.arrays.size() == arrays;
  }

  // Runs `op` before the loop, but only if the loop would have run.
  void moveUnderGuard(Op* op, Value* runs) {
    if (const Load* load = op->as<Load>(); load && !load->type().lanes) {
      op->operands = {load->address(), load->mask() ? b.both(load->mask(), runs) : runs};
      return b.block->append(op);
    }
    If* guard = b.createIf(runs);
    guard->body()->append(op);
    b.module.handOverResults(op, guard);
    guard->body()->yields = op->results;
    for (const Value* result : op->results) guard->blocks[1]->yields.push_back(b.zero(result->type));
  }

  void hoistConstants(Block* block) {
    std::erase_if(block->ops, [&](Op* op) {
      for (Block* nested : op->blocks) hoistConstants(nested);
      if (!traitsOf(op).isConstant) return false;
      b.block->append(op);
      return changed = true;
    });
  }

  void hoistFrom(const BlockOp* loop) {
    hoistConstants(loop->body());
    Invariants found{loop};
    for (const Op* op : loop->body()->ops)
      if (loop->is<Stage>() && endsWithBlock(op) && aliasing.isPrivate(op->result())) found.arrays.insert(op->result());
    while (!findInvariantOps(found)) continue;
    changed |= !found.ops.empty();
    std::erase_if(loop->body()->ops, [&](Op* op) {
      if (!found.ops.contains(op)) return false;
      b.location = op->location;
      Value* runs = isSafeAnywhere(op) || loop->is<While>() ? nullptr : b.isPositive(loop->decision());
      if (runs && op->is<Allocate>()) op->operands = {b.select(runs, op->as<Allocate>()->count(), b.size(0))};
      if (runs && !op->is<Allocate>()) moveUnderGuard(op, runs);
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
