#include "Analysis/Aliasing.h"
#include "IR/Builder.h"
#include "Parallel/Batch.h"

#include <llvm/ADT/MapVector.h>

#include <map>

namespace sgc {
namespace {

// A gather moves up to the first of its run, so nothing may write what it reads. A scatter-add moves down to the
// last, which is safe for the thread's own copies, since a body never reads them.
bool mayJoin(const Op* op, bool writesShards) {
  if ((!op->is(Kind::Load) && !op->is(Kind::Accumulate)) || !op->address()->type.lanes) return false;
  if (op->has(Flag::Interleaved) || !op->accessType().isReal()) return false;
  Value* root = rootOf(op->address());
  if (root->definedBy(Kind::Splat)) root = rootOf(root->op->operands[0]);
  return op->is(Kind::Accumulate) ? root->definedBy(Kind::Private) != nullptr
                                  : !writesShards || root->definedBy(Kind::Elements);
}

using Run = llvm::SmallVector<Op*, 4>;

std::vector<Run> findRuns(llvm::ArrayRef<Op*> ops, bool writesShards) {
  llvm::MapVector<std::tuple<Value*, Value*, int, int>, std::map<std::int64_t, Op*>> neighbours;
  for (Op* op : ops) {
    if (!mayJoin(op, writesShards)) continue;
    const auto [base, offset] = splitOffset(op->address());
    neighbours[{base, op->mask(), static_cast<int>(op->kind), static_cast<int>(op->accessType().scalar)}].try_emplace(
        offset, op);
  }
  std::vector<Run> runs;
  for (const auto& [key, accesses] : neighbours)
    for (const auto& [offset, op] : accesses) {
      if (!accesses.contains(offset - op->accessType().size())) runs.emplace_back();
      runs.back().push_back(op);
    }
  std::erase_if(runs, [](const Run& run) { return run.size() < 2; });
  return runs;
}

bool joinWithin(Builder& b, Block* block, bool writesShards) {
  // A check in the middle may guard the later reads.
  const auto check = llvm::find_if(llvm::reverse(block->ops), mayThrow);
  const std::vector<Run> runs =
      findRuns(llvm::ArrayRef(block->ops).take_back(check - block->ops.rbegin()), writesShards);
  llvm::DenseMap<const Op*, std::size_t> runOf;
  for (const auto [k, run] : llvm::enumerate(runs))
    for (const Op* op : run) runOf[op] = k;
  std::vector<std::size_t> seen(runs.size());
  bool changed = !runs.empty();
  b.rewrite(block, [&](Op* op) {
    for (Block* nested : op->blocks) changed |= joinWithin(b, nested, writesShards);
    if (!runOf.contains(op)) return block->append(op);
    const Run& run = runs[runOf[op]];
    if (++seen[runOf[op]] != (op->is(Kind::Load) ? 1 : run.size())) return;
    const auto [base, offset] = splitOffset(run.front()->address());
    Value* mask = op->mask() ? op->mask() : b.integer({Scalar::Bool, true}, 1);
    Op* joined = b.create(op->is(Kind::Load) ? Kind::GatherRun : Kind::ScatterRun, {b.field(base, offset), mask});
    for (const Op* access : run) {
      if (op->is(Kind::Load))
        access->result()->replacement = b.module.addResult(joined, access->accessType(), access->result()->name);
      else joined->operands.push_back(access->operands[1]);
    }
  });
  return changed;
}

} // namespace

bool joinAdjacentAccesses(Module& module, Function& function) {
  Builder b(module, function.body);
  bool changed = false;
  const auto writesShard = [](const Op* op) { return op->is(Kind::Store) && !op->has(Flag::Interleaved); };
  walk(function.body, [&](const Op* op) {
    if (op->is(Kind::Stage) && op->blocks.size() > 1)
      changed |= joinWithin(b, op->blocks[1], anyOp(op->blocks[1], writesShard));
  });
  resolveUses(function.body);
  return changed;
}

} // namespace sgc
