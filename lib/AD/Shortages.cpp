#include "AD/Shortages.h"

#include "AD/RuntimeCalls.h"
#include "Analysis/Placement.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

bool savesInStep(const PointsTo& pointsTo, const Activity& activity) {
  bool isCollective = false;
  pointsTo.forEachOp([&](const Op* op) { isCollective |= op->is(Kind::Stage) || op->has(Flag::Collective); });
  return isCollective && !anyDiffersBetweenRanks(pointsTo, [&](const Op* op) {
           if (op->effect() == Effect::Allocate) return !op->is(Kind::Adopt) && activity.hasShadow(op->result());
           if (op->effect() == Effect::Write) return activity.hasShadow(op->address());
           return op->is(Kind::Call) ||
                  (op->effect() == Effect::Nested &&
                   llvm::any_of(op->results, [&](const Value* x) { return activity.isActive(x); }));
         });
}

void shareShortages(Module& module, const PointsTo& pointsTo, const Shadows& shadows) {
  Builder b(module, nullptr);
  const auto addWithin = [&](const auto& self, Block* block, bool repeats) -> void {
    b.rewrite(block, [&](Op* op) {
      for (Block* nested : op->blocks)
        if (!op->is(Kind::Stage)) self(self, nested, repeats || op->isLoop());
      block->append(op);
      if (!repeats || op->effect() != Effect::Allocate || !shadows.of(op->result())) return;
      if (op->is(Kind::Adopt)) askRuntime(b, "count_shard(tape, $0, " + llvm::Twine(op->imm) + ")", op->operands[1]);
      else
        askRuntime(b, "tape.count_on_all_ranks($0)",
                   b.mul(op->operands.empty() ? b.size(1) : op->operands[0], b.size(op->imm)));
    });
  };
  for (const Function* function : pointsTo.functions()) addWithin(addWithin, function->body, !function->isEntry);
  Block* entry = pointsTo.functions().front()->body;
  const std::vector<Op*> rest = std::exchange(entry->ops, {});
  b.within(entry, [&] { askRuntime(b, "tape.share_shortages()", {}); });
  llvm::append_range(entry->ops, rest);
}

} // namespace sgc
