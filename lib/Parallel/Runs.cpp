#include "Analysis/Aliasing.h"
#include "IR/Builder.h"
#include "Parallel/Batch.h"

#include <llvm/ADT/MapVector.h>

#include <map>

namespace sgc {
namespace {

bool leadsTo(Kind kind, Value* pointer) {
  Value* root = rootOf(pointer);
  return root->definedBy(Kind::Splat) ? leadsTo(kind, root->op->operands[0]) : root->definedBy(kind) != nullptr;
}

// A scatter-add moves down to the last of its run, which is safe for the thread's own copies, since a body never reads
// them.
bool mayJoin(const Op* op) {
  if ((!op->is(Kind::Load) && !op->is(Kind::Accumulate)) || !op->address()->type.lanes) return false;
  if (op->has(Flag::Interleaved) || !op->accessType().isReal()) return false;
  return op->is(Kind::Load) || leadsTo(Kind::Private, op->address());
}

bool mayChangeGathers(const Op* op) {
  if (op->effect() != Effect::Write)
    return llvm::any_of(op->blocks, [](const Block* block) { return llvm::any_of(block->ops, mayChangeGathers); });
  const bool isInterleaved = op->is(Kind::Contract) ? op->numbers[0] != 0 : op->has(Flag::Interleaved);
  return !isInterleaved && !leadsTo(Kind::Private, op->address());
}

using Run = llvm::SmallVector<Op*, 4>;

std::vector<Run> findRuns(llvm::ArrayRef<Op*> ops) {
  llvm::MapVector<std::tuple<Value*, Value*, int, int, int>, std::map<std::int64_t, Op*>> neighbours;
  int writes = 0;
  for (Op* op : ops) {
    writes += mayChangeGathers(op) ? 1 : 0;
    if (!mayJoin(op)) continue;
    const auto [base, offset] = splitOffset(op->address());
    // A gather moves up to the first of its run, so nothing in between may write what it reads.
    const int stretch = op->is(Kind::Load) && !leadsTo(Kind::Elements, base) ? writes : 0;
    neighbours[{base, op->mask(), static_cast<int>(op->kind), static_cast<int>(op->accessType().scalar), stretch}]
        .try_emplace(offset, op);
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

bool joinWithin(Builder& b, Block* block) {
  // A check in the middle may guard the later reads.
  const auto check = llvm::find_if(llvm::reverse(block->ops), mayThrow);
  const std::vector<Run> runs = findRuns(llvm::ArrayRef(block->ops).take_back(check - block->ops.rbegin()));
  llvm::DenseMap<const Op*, std::size_t> runOf;
  for (const auto [k, run] : llvm::enumerate(runs))
    for (const Op* op : run) runOf[op] = k;
  std::vector<std::size_t> seen(runs.size());
  bool changed = !runs.empty();
  b.rewrite(block, [&](Op* op) {
    for (Block* nested : op->blocks) changed |= joinWithin(b, nested);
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
  walk(function.body, [&](const Op* op) {
    if (op->is(Kind::Stage) && op->blocks.size() > 1) changed |= joinWithin(b, op->blocks[1]);
  });
  resolveUses(function.body);
  return changed;
}

} // namespace sgc
