#include "AD/Reverse/ShareOutOfMemory.h"

#include "Analysis/Placement.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

bool savesInStep(const PointsTo& pointsTo, const Activity& activity) {
  bool isCollective = false;
  pointsTo.forEachOp([&](const Op* op) { isCollective |= op->effects().isCollective; });
  return isCollective && !keepsOwnCotangents(pointsTo.functions().front()) &&
         !anyDiffersBetweenRanks(pointsTo, [&](const Op* op) {
           if (op->is<Allocation>()) return !op->is<Adopt>() && activity.hasShadow(op->result());
           if (op->effect() == Effect::Write)
             return llvm::any_of(op->writtenPointers(), [&](const Value* x) { return activity.hasShadow(x); });
           return op->is<Call>() || (op->effect() == Effect::Nested &&
                                     llvm::any_of(op->results, [&](const Value* x) { return activity.isActive(x); }));
         });
}

void shareOutOfMemory(Module& module, const PointsTo& pointsTo, const Shadows& shadows) {
  Builder b(module, nullptr);
  const auto addWithin = [&](const auto& self, Block* block, bool isRepeated) -> void {
    b.rewrite(block, [&](Op* op) {
      for (Block* nested : op->blocks)
        if (!op->is<Stage>()) self(self, nested, isRepeated || op->is<Loop>());
      block->append(op);
      const Allocation* allocation = op->as<Allocation>();
      if (!isRepeated || !allocation || !shadows.find(op->result())) return;
      Value* size = b.size(allocation->size);
      if (const Adopt* adopt = op->as<Adopt>()) callRuntime(b, RuntimeFunction::count_shard, {adopt->storage(), size});
      else callRuntime(b, RuntimeFunction::count_on_all_ranks, b.mul(allocation->countOrOne(b), size));
    });
  };
  for (const Function* function : pointsTo.functions()) addWithin(addWithin, function->body, !function->isEntry);
  b.atStartOf(pointsTo.functions().front()->body, [&] { callRuntime(b, RuntimeFunction::share_out_of_memory); });
}

} // namespace sgc
