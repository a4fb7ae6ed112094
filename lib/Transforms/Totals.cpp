// The prelude's `accumulate` has two forms, under `if (sums_in_place)`. In the first, one stage adds straight into
// the total, and the runtime gives each thread a copy of that, as it does for cotangents. It suits a body that does
// nothing to the total but add reals to arrays that are in plain sight. The second keeps a total for each chunk.
#include "Analysis/Aliasing.h"
#include "Analysis/Placement.h"
#include "Transforms/Transforms.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

using Totals = llvm::MapVector<const Op*, unsigned>; // allocations, with the Reals that are added to them

std::optional<Totals> findTotals(const Op* choice, const Op* stage, const PointsTo& pointsTo) {
  const BodyContents contents(stage);
  Totals totals;
  bool onlyAdds = true;
  contents.forEachOp([&](const Op* op) {
    const auto isOwn = [&](Place place) { return contents.makes(place.object); };
    if (op->effect() != Effect::Write || llvm::all_of(pointsTo.of(op->address()), isOwn)) return;
    const Value* root = rootOf(op->address());
    if (op->is(Kind::Accumulate) && isAllocation(root) && isInside(root, choice))
      totals[root->op] |= op->accessType().size() == 8 ? Doubles : Floats;
    else onlyAdds = false;
  });
  contents.forEachOp([&](const Op* op) {
    const auto isTotal = [&](const Object& object) { return totals.contains(object.site); };
    if (op->is(Kind::Load) && op->accessType().isReal())
      for (const Place place : pointsTo.of(op->address())) onlyAdds &= !isTotal(*place.object);
    if (op->is(Kind::Opaque) || op->is(Kind::Primitive))
      for (const Value* operand : op->operands)
        pointsTo.forEachReachable(operand, PointsTo::wholeObject, [&](const Object& object, const Cell&) {
          onlyAdds &= !object.site || !isInside(object.site->parent, choice) || contents.makes(&object);
        });
  });
  return onlyAdds ? std::optional(totals) : std::nullopt;
}

void exposeTotals(Module& module, Op* stage, const Totals& totals) {
  Builder b(module, nullptr);
  b.rewrite(stage->parent, [&](Op* op) {
    for (const auto& [allocation, reals] : op == stage ? totals : Totals()) {
      Value* count = allocation->operands.empty() ? b.size(1) : allocation->operands[0];
      b.create(Kind::Expose, {allocation->result(), b.mul(count, b.size(allocation->imm))})->numbers = {totalsSite,
                                                                                                        reals};
    }
    b.block->append(op);
  });
}

} // namespace

bool chooseTotals(Module& module, Function* entry) {
  std::vector<Op*> choices;
  for (const Function* function : reachableFrom(entry))
    walk(function->body, [&](Op* op) {
      if (op->is(Kind::If) && op->operands[0]->definedBy(Kind::SumsInPlace)) choices.push_back(op);
    });
  if (choices.empty()) return false;
  const PointsTo pointsTo(entry);
  for (const Op* choice : choices) {
    if (choice->operands[0]->replacement) continue;
    const auto stage = llvm::find_if(choice->body()->ops, [](const Op* op) { return op->is(Kind::Stage); });
    const auto totals = stage == choice->body()->ops.end() ? std::nullopt : findTotals(choice, *stage, pointsTo);
    choice->operands[0]->replacement = module.constant(Scalar::Bool, totals ? 1 : 0);
    if (!totals) continue;
    (*stage)->set(Flag::AddsToTotals);
    // Within a body it becomes a loop, which needs no copies.
    if (!enclosingStage(choice->parent)) exposeTotals(module, *stage, *totals);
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
  const auto redirect = [&](const auto& self, const Op* stage, Block* block) -> void {
    b.rewrite(block, [&](Op* op) {
      for (Block* nested : op->blocks) self(self, stage, nested);
      if (op->is(Kind::Accumulate) && !isInside(rootOf(op->address()), stage)) {
        op->operands[0] = b.compute(Kind::Private, op->address(), Scalar::Ptr, op->accessType().size());
        changed = true;
      }
      block->append(op);
    });
  };
  walk(function.body, [&](const Op* op) {
    if (op->has(Flag::AddsToTotals)) redirect(redirect, op, op->body());
  });
  return changed;
}

} // namespace sgc
