#include "AD/DetachSolvers.h"

#include "Analysis/Activity.h"
#include "Ops/InnerDerivative.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// The reals and the memory whose derivatives can reach the result. It follows the steps of `Activity` backward.
class Usefulness {
public:
  Usefulness(const PointsTo& pointsTo, const Function* entry) : pointsTo(pointsTo) {
    values.insert(entry->body->yields.begin(), entry->body->yields.end());
    for (std::size_t known = -1; std::exchange(known, values.size() + cells.size()) != known;)
      pointsTo.forEachOp([&](const Op* op) { visit(op); });
  }

  bool of(const Value* value) const { return values.contains(value); }
  bool at(const Value* pointer) const {
    return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return cells.contains(PointsTo::cellAt(place)); });
  }
  bool ofOutputs(const Op* op) const {
    if (op->is<Message>()) return true;
    if (op->is<Primitive>()) return op->is<Deliver>() || at(op->result());
    return llvm::any_of(op->results, [&](const Value* result) { return of(result); }) ||
           llvm::any_of(op->writtenPointers(), [&](const Value* pointer) { return at(pointer); });
  }

private:
  void visit(const Op* op) {
    op->forEachTransfer([&](const Value* from, const Value* to) {
      if (of(to)) values.insert(from);
    });
    if (op->isPassive() || op->is<BlockOp, Call>() || !ofOutputs(op)) return;
    if (const Primitive* primitive = op->as<Primitive>()) {
      for (const HandedArgument& argument : primitive->handed())
        pointsTo.forEachReachable(pointsTo.reachOf(primitive, argument),
                                  [&](const Object&, const Cell& cell) { cells.insert(&cell); });
      return;
    }
    for (const Value* operand : op->operands)
      if (operand->type.isReal()) values.insert(operand);
    for (const Value* pointer : op->readPointers())
      for (const Place place : pointsTo.of(pointer))
        if (const Cell* cell = PointsTo::cellAt(place)) cells.insert(cell);
  }

  const PointsTo& pointsTo;
  llvm::DenseSet<const Value*> values;
  llvm::DenseSet<const Cell*> cells;
};

} // namespace

bool detachSolvers(Module& module, Function* entry) {
  if (!anyReachableOp(entry, [](const Op* op) { return op->is<Solved>(); })) return false;
  const PointsTo pointsTo(entry);
  const Activity activity(pointsTo);
  const Usefulness useful(pointsTo, entry);

  // Only where a derivative leaves the useful part, so that the solver's own loops keep their shape.
  Builder b(module, nullptr);
  const auto detach = [&](Value*& use) {
    const Load* load = use->definedBy<Load>();
    if (activity.isActive(use) && (useful.of(use) || (load && useful.at(load->address()))))
      use = b.compute<StopGradient>(use, use->type);
  };
  const auto visit = [&](Op* op) {
    if (op->is<Solved>()) return;
    if (Loop* loop = op->as<Loop>()) {
      for (const unsigned k : llvm::seq(loop->carriedCount()))
        if (!useful.of(loop->carried(k)) && !useful.of(loop->results[k])) detach(loop->initial(k));
    } else if (!op->isPassive() && !op->is<BlockOp, Call>() && !useful.ofOutputs(op)) {
      llvm::for_each(op->operands, detach);
    }
    b.block->append(op);
  };
  for (const Function* function : pointsTo.functions()) b.rewriteAll(function->body, visit);
  return true;
}

} // namespace sgc
