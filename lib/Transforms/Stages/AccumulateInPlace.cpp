// The prelude's `accumulate` has two forms, under `if (sums_in_place)`. In the first, one stage adds straight into
// the total, and the runtime gives each thread a copy of that, as it does for cotangents. It suits a body that does
// nothing to the total but add reals to arrays that are in plain sight. The second keeps a total for each chunk.
#include "Analysis/BodyContents.h"
#include "Analysis/Placement.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

using Totals = llvm::MapVector<const Allocation*, unsigned>; // allocations, with the Reals that are added to them

std::optional<Totals> findTotals(const Op* choice, const Stage* stage, const PointsTo& pointsTo) {
  const BodyContents contents(stage);
  Totals totals;
  bool onlyAdds = true;
  contents.forEachOp([&](const Op* op) {
    const auto isOwn = [&](Place place) { return contents.makes(place.object); };
    for (Value* pointer : op->writtenPointers()) {
      if (llvm::all_of(pointsTo.of(pointer), isOwn)) continue;
      const Allocation* total = rootOf(pointer)->definedBy<Allocation>();
      if (op->is<Accumulate>() && total && isInside(total->parent, choice))
        totals[total] |= realsOf(op->as<Accumulate>()->type());
      else onlyAdds = false;
    }
  });
  contents.forEachOp([&](const Op* op) {
    const auto isTotal = [&](const Object& object) { return totals.contains(object.allocation()); };
    for (const Access& access : op->effects().accesses)
      if (access.mode == Access::Read && access.type.isReal())
        for (const Place place : pointsTo.of(access.pointer)) onlyAdds &= !isTotal(*place.object);
    if (op->is<ExternalOp>())
      for (const Value* operand : op->operands)
        pointsTo.forEachReachable(operand, PointsTo::wholeObject, [&](const Object& object, const Cell&) {
          onlyAdds &= !object.site || !isInside(object.site->parent, choice) || contents.makes(&object);
        });
  });
  return onlyAdds ? std::optional(totals) : std::nullopt;
}

void reduceTotals(Module& module, Stage* stage, const Totals& totals) {
  Builder b(module, nullptr);
  b.rewrite(stage->parent, [&](Op* op) {
    for (const auto& [allocation, reals] : op == stage ? totals : Totals()) {
      b.create<BeginReduction>({allocation->result(), b.mul(allocation->countOrOne(b), b.size(allocation->size))}, {},
                               totalsSite, reals);
    }
    b.block->append(op);
  });
}

} // namespace

bool chooseTotals(Module& module, Function* entry) {
  std::vector<If*> choices;
  for (const Function* function : reachableFrom(entry))
    walkEach<If>(function->body, [&](If* op) {
      if (op->condition()->definedBy<SumsInPlace>()) choices.push_back(op);
    });
  if (choices.empty()) return false;
  const PointsTo pointsTo(entry);
  for (const If* choice : choices) {
    if (choice->condition()->replacement) continue;
    const auto found = llvm::find_if(choice->body()->ops, [](const Op* op) { return op->is<Stage>(); });
    Stage* stage = found == choice->body()->ops.end() ? nullptr : (*found)->as<Stage>();
    // Only a primitive can join the ranks' shares of the total's cotangent.
    const auto totals = stage && !keepsOwnCotangents(entry) ? findTotals(choice, stage, pointsTo) : std::nullopt;
    choice->condition()->replacement = module.constant(Scalar::Bool, totals ? 1 : 0);
    if (!totals) continue;
    stage->addsToTotals = true;
    // Within a body it becomes a loop, which needs no copies.
    if (!enclosingStage(choice->parent)) reduceTotals(module, stage, *totals);
  }
  for (Function* function : reachableFrom(entry)) {
    resolveUses(function->body);
    optimize(module, *function);
  }
  return true;
}

bool addToOwnTotals(Module& module, Function& function) {
  Builder b(module, nullptr);
  bool changed = false;
  walkEach<Stage>(function.body, [&](const Stage* stage) {
    if (!stage->addsToTotals) return;
    b.rewriteAll(stage->body(), [&](Op* op) {
      if (Accumulate* addition = op->as<Accumulate>(); addition && !isInside(rootOf(addition->address()), stage)) {
        addition->address() = b.compute<ThreadCopy>(addition->address(), Scalar::Ptr, addition->type().size());
        changed = true;
      }
      b.block->append(op);
    });
  });
  return changed;
}

} // namespace sgc
