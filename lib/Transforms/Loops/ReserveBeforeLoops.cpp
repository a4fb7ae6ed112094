// The prelude's push_back is `if (no room for growth(1)) reallocate`, a store at `last`, and a step of `last`.
// When each iteration of a counted loop does that once, the room for all iterations is made in front of it. The vector
// then looks as if it had been given its size, and the other passes see plain indexing.

#include "IR/Clone.h"
#include "Transforms/Loops/LoopRewrites.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace sgc {
namespace {

// The arithmetic in the loop's body that a branch needs, and what that in turn starts from.
struct Slice {
  llvm::SetVector<Op*> ops; // each after those it uses
  llvm::SmallPtrSet<const Value*, 4> carried;
  Value* growth = nullptr;
};

bool addToSlice(Value* value, const Op* loop, const Op* branch, Slice& slice) {
  value = resolved(value);
  if (value->definedBy<Growth>()) {
    const bool isOnly = !slice.growth || slice.growth == value;
    slice.growth = value;
    return isOnly && !isInside(value, loop);
  }
  if (!isInside(value, loop) || isInside(value, branch) || slice.ops.contains(value->op)) return true;
  if (!value->op) return slice.carried.insert(value), value != loop->body()->arguments[0];
  if (!value->op->isPure() ||
      !llvm::all_of(value->op->operands, [&](Value* x) { return addToSlice(x, loop, branch, slice); }))
    return false;
  return slice.ops.insert(value->op), true;
}

// For each result of the branch, the carried value that it renews. `last` moves on by the growth, and the rest stay.
std::optional<llvm::SmallVector<unsigned>> renewedBy(const For* loop, const If* branch, const Value* growth) {
  llvm::SmallVector<unsigned> positions;
  for (const auto [result, unchanged] : llvm::zip(branch->results, branch->blocks[1]->yields)) {
    const auto* found = llvm::find(loop->body()->arguments, resolved(unchanged));
    if (found == loop->body()->arguments.end() || !result->type.isPointer()) return std::nullopt;
    const unsigned k = positions.emplace_back(found - loop->body()->arguments.begin() - 1);
    const Value* next = resolved(loop->next(k));
    const Index* step = next->definedBy<Index>();
    const bool moves = step && resolved(step->base()) == result && resolved(step->position()) == growth;
    if (next != result && !moves) return std::nullopt;
  }
  return positions;
}

// Whether the loop may use an address in the vector's old memory, which is valid until the iteration that runs out of
// room. It either comes from outside, or each iteration leaves it for the next, as `last = &v.back()` does.
bool keepsOldAddress(const For* loop, const If* branch, llvm::ArrayRef<unsigned> renewed) {
  llvm::SmallPtrSet<const Value*, 8> roots(branch->results.begin(), branch->results.end());
  bool isNew = true;
  for (const unsigned k : renewed) {
    roots.insert(loop->carried(k));
    if (!loop->initial(k)->isConstant()) isNew = false, roots.insert(rootOf(loop->initial(k)));
  }
  const auto isInVector = [&](const Value* value) { return roots.contains(rootOf(const_cast<Value*>(value))); };
  const auto flow = [&](const Value* from, const Value* to) {
    if (isInVector(from)) roots.insert(to);
  };
  for (std::size_t known = 0; !isNew && std::exchange(known, roots.size()) < roots.size();)
    walk(loop->body(), [&](const Op* op) {
      op->forEachTransfer(flow);
      if (op->is<Select>())
        for (const Value* side : op->operands) flow(side, op->result());
    });

  bool keeps = false;
  for (unsigned k = 0; k < loop->results.size(); ++k)
    keeps |= !llvm::is_contained(renewed, k) && (isInVector(loop->initial(k)) || isInVector(loop->next(k)));
  forEachUse(loop->body(), [&](Value*& use, Block*) { keeps |= !isInside(use, loop) && isInVector(use); });
  walk(loop->body(), [&](const Op* op) {
    keeps |= op->is<Store>() ? isInVector(op->as<Store>()->value())
                             : op->is<Call>() && llvm::any_of(op->operands, isInVector);
  });
  return keeps && !isNew;
}

bool reserveFor(Builder& b, For* loop, const If* branch) {
  Slice slice;
  if (!addToSlice(branch->condition(), loop, branch, slice) || !slice.growth || !branch->blocks[1]->ops.empty())
    return false;
  bool isClosed = true;
  forEachUse(branch->body(), [&](Value*& use, Block*) { isClosed = isClosed && addToSlice(use, loop, branch, slice); });
  const auto renewed = isClosed ? renewedBy(loop, branch, slice.growth) : std::nullopt;
  if (!renewed || renewed->size() != slice.carried.size() || keepsOldAddress(loop, branch, *renewed)) return false;

  Cloner copies(b.module);
  Value* iterations = b.cast(loop->count(), Scalar::I64);
  Value* total = b.compute<Growth>(b.mul(iterations, slice.growth->definedBy<Growth>()->count()), Scalar::I64);
  copies.map(slice.growth, total);
  for (const unsigned k : *renewed) copies.map(loop->carried(k), loop->initial(k));
  resolveUses(loop->body());
  for (const Op* op : slice.ops) copies.clone(op, b.block);
  const Op* early = copies.clone(branch, b.block);
  for (const auto [k, result, before] : llvm::zip(*renewed, branch->results, early->results)) {
    const Index* step = loop->next(k)->definedBy<Index>();
    loop->initial(k) = before;
    result->replacement = loop->carried(k);
    if (!step) continue;
    // Said with the total, so that a loop around this one can see the same pattern.
    loop->results[k]->replacement = b.index(before, total, step->stride);
    b.module.addResult(loop, Scalar::Ptr);
    loop->results[k] = loop->results.pop_back_val();
  }
  std::erase(loop->body()->ops, branch);
  return true;
}

} // namespace

bool reserveBeforeLoop(Builder& b, For* loop) {
  return !loop->reversed && llvm::any_of(std::vector(loop->body()->ops),
                                         [&](Op* op) { return op->is<If>() && reserveFor(b, loop, op->as<If>()); });
}

bool removeGrowthMarks(Module& /*module*/, Function& function) {
  return replaceEach<Growth>(function, [](Growth* op) { return op->count(); });
}

} // namespace sgc
