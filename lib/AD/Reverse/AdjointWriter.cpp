#include "AD/Reverse/AdjointWriter.h"

#include "AD/Checkpoint/Replay.h"

namespace sgc {
void AdjointWriter::add(Value* primal, Value* cotangent) {
  if (!cotangent || !isActive(primal) || cotangent->real() == 0.0) return;
  cotangent = b.cast(cotangent, primal->type.scalar);
  Value*& total = cotangents[primal];
  total = total ? b.add(total, cotangent) : cotangent;
}

Adjoints::Cotangents AdjointWriter::reverseBlock(Block* forward, Block* reverse, llvm::ArrayRef<Value*> seeds,
                                                 Cotangents sums) {
  if (endsInThrow(forward)) return {};
  if (forward != reverse) forwardBlocks[reverse] = forward;
  Cotangents outer = std::exchange(cotangents, std::move(sums));
  const std::vector<Op*> ops = forward->ops;
  std::vector<std::pair<Value*, Value*>> forks; // cotangents that are used twice, and so need a name
  b.within(reverse, [&] {
    for (const auto [yield, seed] : llvm::zip(forward->yields, seeds)) add(yield, seed);
    for (Op* op : llvm::reverse(ops)) {
      for (Value* result : op->results)
        if (Value* d = of(result)) {
          d->nameIfUnnamed(cotangentName(b.module, result));
          if (llvm::count_if(op->operands, [&](const Value* operand) { return isActive(operand); }) > 1)
            forks.emplace_back(d, result);
        }
      b.location = op->location;
      op->reverse(*this);
      if (op->is<Allocate>()) plans.zeroed.clearCotangents(*this, op->as<Allocate>());
      if (const Allocate* memory = op->as<Allocate>(); memory && activity.isFilledNatively(op))
        callRuntime(b, RuntimeFunction::clear_bytes,
                    {shadowOf(op->result()), b.mul(memory->countOrOne(b), b.size(memory->size))})
            ->arguments = {{.bytes = memory->size}};
    }
  });
  for (const auto& [d, primal] : forks)
    if (d->block() == reverse && d->name.empty()) d->name = b.module.keep("d_" + describeValue(primal, plans.pointees));
  cotangents.remove_if([&](const auto& entry) { return entry.first->op && entry.first->block() == forward; });
  return std::exchange(cotangents, std::move(outer));
}

Value* AdjointWriter::targetFor(const Op& reader, Value* pointer, Type type) {
  const Block* outermost = reader.parent;
  while (outermost->parent) outermost = outermost->outer();
  const bool mayBeInBody = enclosingStage(reader.parent) || outermost != plans.entryBody;
  Value* shadow = shadowOf(pointer);
  return mayBeInBody && plans.stages.isReduced(pointer) && !plans.stages.addsDirectly(&reader, pointer)
             ? b.compute<ThreadCopy>(shadow, Scalar::Ptr, type.size())
             : shadow;
}

MatrixRef AdjointWriter::saved(Op& reader, const MatrixRef& matrix) {
  if (!plans.reloading.isUnchanged(&reader, matrix.pointer)) return plans.snapshots.take(b, reader, matrix);
  plans.reloading.keep(&reader, matrix.pointer);
  return matrix;
}

std::function<void(For*)> AdjointWriter::beginReplay(Loop& loop, Value* count) {
  const CheckpointPlanner::Plan* plan = plans.checkpoints.planFor(&loop);
  if (!plan) return nullptr;
  for (Value* result : loop.results) result->pointee = plans.pointees.of(result); // for the restored values
  return [this, replay = Replay(b, &loop, count, *plan)](For* adjoint) { replay.finish(adjoint, plans.reloading); };
}

} // namespace sgc
