#include "Target/Simd/OutsideArrays.h"
#include "Target/Simd/Passes.h"

#include <llvm/ADT/MapVector.h>

#include <map>

namespace sgc {
namespace {

// A body never reads the thread's own copies.
bool isNeverRead(Value* pointer, const OutsideArrays& arrays) {
  return sourceOf<ThreadCopy>(pointer) || arrays.isOnlyAddedTo(pointer);
}

// A scatter-add moves down to the last of its run.
bool mayJoin(const ScalarAccess* op, const OutsideArrays& arrays) {
  if (!op || op->is<Store>() || !op->address()->type.lanes || op->interleaved || !op->type().isReal()) return false;
  return op->is<Load>() || sourceOf<ThreadCopy>(op->address()) ||
         (op->isPlain() && arrays.isOnlyAddedTo(op->address()));
}

bool mayChangeGathers(const Op* op, const OutsideArrays& arrays) {
  if (op->effect() != Effect::Write)
    return llvm::any_of(op->blocks, [&](const Block* block) {
      return llvm::any_of(block->ops, [&](const Op* each) { return mayChangeGathers(each, arrays); });
    });
  if (op->is<Contract>() ? op->as<Contract>()->isInterleaved(Contract::Target)
                         : op->is<ScalarWrite>() && op->as<ScalarWrite>()->interleaved)
    return false;
  return !llvm::all_of(op->writtenPointers(), [&](Value* pointer) { return isNeverRead(pointer, arrays); });
}

using Run = llvm::SmallVector<const ScalarAccess*, 4>;

std::vector<Run> findRuns(llvm::ArrayRef<Op*> ops, const OutsideArrays& arrays) {
  llvm::MapVector<std::tuple<Value*, Value*, int, int, int>, std::map<std::int64_t, const ScalarAccess*>> neighbours;
  int writes = 0;
  for (const Op* each : ops) {
    writes += mayChangeGathers(each, arrays) ? 1 : 0;
    const ScalarAccess* op = each->as<ScalarAccess>();
    if (!mayJoin(op, arrays)) continue;
    const auto [base, offset] = splitOffset(op->address());
    // A gather moves up to the first of its run, so nothing in between may write what it reads.
    const int stretch = op->is<Load>() && !sourceOf<Elements>(base) && !arrays.isOnlyRead(base) ? writes : 0;
    neighbours[{base, op->mask(), op->is<Load>() ? 1 : 0, static_cast<int>(op->type().scalar), stretch}].try_emplace(
        offset, op);
  }
  std::vector<Run> runs;
  for (const auto& [key, accesses] : neighbours)
    for (const auto& [offset, op] : accesses) {
      if (!accesses.contains(offset - op->type().size())) runs.emplace_back();
      runs.back().push_back(op);
    }
  std::erase_if(runs, [](const Run& run) { return run.size() < 2; });
  return runs;
}

bool joinWithin(Builder& b, Block* block, const OutsideArrays& arrays) {
  // A check in the middle may guard the later reads.
  const auto check = llvm::find_if(llvm::reverse(block->ops), mayThrow);
  const std::vector<Run> runs = findRuns(llvm::ArrayRef(block->ops).take_back(check - block->ops.rbegin()), arrays);
  llvm::DenseMap<const Op*, std::size_t> runOf;
  for (const auto [k, run] : llvm::enumerate(runs))
    for (const Op* op : run) runOf[op] = k;
  std::vector<std::size_t> seen(runs.size());
  bool changed = !runs.empty();
  b.rewrite(block, [&](Op* op) {
    for (Block* nested : op->blocks) changed |= joinWithin(b, nested, arrays);
    if (!runOf.contains(op)) return block->append(op);
    const Run& run = runs[runOf[op]];
    if (++seen[runOf[op]] != (op->is<Load>() ? 1 : run.size())) return;
    const auto [base, offset] = splitOffset(run.front()->address());
    Value* mask = run.front()->mask() ? run.front()->mask() : b.integer({Scalar::Bool, true}, 1);
    Values operands{b.field(base, offset), mask};
    if (op->is<Load>()) {
      Op* gather = b.create<GatherAdjacent>(operands);
      for (const ScalarAccess* load : run)
        load->result()->replacement = b.module.addResult(gather, load->type(), load->result()->name);
    } else {
      for (const ScalarAccess* addition : run) operands.push_back(addition->scalar());
      b.create<ScatterAddAdjacent>(operands);
    }
  });
  return changed;
}

} // namespace

bool joinAdjacentAccesses(Module& module, Function& function) {
  Builder b(module, function.body);
  bool changed = false;
  walk(function.body, [&](const Op* op) {
    if (op->is<Stage>() && op->blocks.size() > 1)
      changed |= joinWithin(b, op->blocks[1], OutsideArrays(op->as<Stage>(), op->blocks[1]));
  });
  resolveUses(function.body);
  return changed;
}

} // namespace sgc
