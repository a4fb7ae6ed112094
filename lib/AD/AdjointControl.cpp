// The adjoints of ops that hold blocks, and of calls.
#include "AD/Adjoint.h"

#include "Analysis/Aliasing.h"
#include "IR/Clone.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {

// The same arm runs backward, and yields what it adds to the cotangents of outer values.
void AdjointWriter::reverseIf(const Op* op) {
  const Values seeds = cotangentsOf(op->results);
  Op* reverse = b.createIf(op->operands[0])->set(Flag::Reversed, !op->has(Flag::Reversed));
  const std::array<Cotangents, 2> arms{reverseBlock(op->blocks[0], reverse->blocks[0], seeds),
                                       reverseBlock(op->blocks[1], reverse->blocks[1], seeds)};
  llvm::SetVector<Value*> outer;
  for (const Cotangents& arm : arms)
    for (const auto& [primal, d] : arm) outer.insert(primal);
  for (Value* primal : outer) {
    for (const int side : {0, 1})
      reverse->blocks[side]->yields.push_back(arms[side].contains(primal) ? arms[side].lookup(primal)
                                                                          : b.zero(primal->type));
    add(primal, b.module.addResult(reverse, primal->type));
  }
}

// As many passes run backward. They carry the cotangents of the carried values, and sums for the outer ones.
void AdjointWriter::reverseLoop(Op* op) {
  Value* count = op->is(Kind::For) ? op->operands[0] : nullptr;
  if (!count) {
    const unsigned k = b.module.addCarried(op, b.size(0), "passes");
    b.within(op->body(), [&] { op->next(k) = b.add(op->carried(k), b.size(1)); });
    count = op->results[k];
  }
  Block* step = op->body();
  const llvm::ArrayRef<Value*> carried = llvm::ArrayRef(step->arguments).take_back(op->results.size());
  const CheckpointPlanner::Plan* plan = checkpointPlans.planFor(op);
  const Replay replay = plan ? beginReplay(op, count, *plan) : Replay();
  Op* reverse = b.createFor(count, op->is(Kind::For) ? step->arguments[0]->name : "")->set(Flag::Reversed);
  const auto carry = [&](const Value* primal, Value* initial) {
    return b.module.addCarried(reverse, initial ? initial : b.zero(primal->type),
                               primal->name.empty() ? "" : b.module.keep("d_" + primal->name.str()));
  };
  llvm::SmallVector<unsigned> active;
  Values seeds(op->is(Kind::Loop) ? 1 : 0);
  for (const auto [k, result] : llvm::enumerate(op->results)) {
    if (activity.isActive(result)) active.push_back(k);
    seeds.push_back(activity.isActive(result) ? reverse->carried(carry(result, cotangents.lookup(result))) : nullptr);
  }
  // Each term goes straight into its sum. Adding them up at the end of a pass would keep them all in registers.
  Cotangents& sums = runningSums[step];
  forEachUse(step, [&](Value*& use, Block*) {
    if (activity.isActive(use) && !isInside(use, op) && !sums.contains(use))
      sums[use] = reverse->carried(carry(use, cotangents.lookup(use)));
  });
  const Cotangents inner = reverseBlock(step, reverse->body(), seeds);
  for (const auto [position, k] : llvm::enumerate(active)) {
    Value* d = inner.lookup(carried[k]);
    reverse->next(position) = d ? d : b.zero(carried[k]->type);
  }
  unsigned k = active.size();
  for (const auto& [primal, before] : runningSums[step]) {
    if (Value* after = inner.lookup(primal); after && after != before) {
      reverse->next(k) = after;
      cotangents[primal] = reverse->results[k];
    }
    ++k;
  }
  const Values initial(llvm::ArrayRef(op->operands).take_back(carried.size())), totals = reverse->results;
  if (plan) finishReplay(replay, op, reverse);
  for (const auto [position, own] : llvm::enumerate(active)) add(initial[own], totals[position]);
}

void AdjointWriter::reverseCall(const Op* op) {
  Function* backward = backwardFunctions.lookup(op->callee);
  if (!backward) return;
  Op* call = b.create(Kind::Call, {})->set(Flag::Reversed);
  call->callee = backward;
  for (const auto [result, yield] : llvm::zip(op->results, op->callee->body->yields))
    if (activity.isActive(yield))
      call->operands.push_back(cotangents.contains(result) ? cotangents[result] : b.zero(result->type));
  for (const auto [argument, parameter] : llvm::zip(op->operands, op->callee->body->arguments))
    if (activity.isActive(parameter)) add(argument, b.module.addResult(call, parameter->type));
}

// A captured value is the same on every rank, so its cotangent is the sum over all elements.
void AdjointWriter::sumOverElements(Op* stage, const Cotangents& captured, Value* scale) {
  for (const auto& [primal, d] : captured) {
    b.within(stage->body(), [&] { b.block->yields.push_back(b.cast(d, Scalar::F64)); });
    Value* total =
        b.module.addResult(stage, Scalar::F64, primal->name.empty() ? "" : b.module.keep("d_" + primal->name.str()));
    add(primal, scale ? b.binary(Kind::MulOrZero, scale, total) : total);
  }
}

void AdjointWriter::reverseStage(Op* stage) {
  const StagePlan plan = stages.planFor(stage);
  if (plan == StagePlan::Passive) return;
  Values seeds = cotangentsOf(llvm::ArrayRef(stage->results).drop_front());
  Block* body = stage->body();
  const auto enter = [&](Value*& seed) {
    b.within(body, [&] { seed = seed ? b.compute(Kind::Seed, seed, seed->type) : nullptr; });
  };
  stage->numbers.assign(stages.sitesOf(stage).begin(), stages.sitesOf(stage).end());

  if (plan == StagePlan::Fuse) {
    Value** seed = llvm::find_if(seeds, [](const Value* each) { return each != nullptr; });
    if (seed == seeds.end()) return;
    Value* scale = std::exchange(*seed, b.real(Scalar::F64, 1));
    if (const int lowest = stages.lowestExponentOf(stage)) {
      b.within(body, [&] { *seed = b.compute(Kind::FusedSeed, body->arguments[0], Scalar::F64, lowest); });
      scale = b.div(scale, b.compute(Kind::SeedOf, stage->result(), Scalar::F64));
    }
    enter(*seed);
    stage->set(Flag::Saves, false);
    sumOverElements(stage->set(Flag::Fused), reverseBlock(body, body, seeds), scale);
    if (!stage->numbers.empty()) b.create(Kind::ApplyFused, {stage->result(), scale});
    diagnostics.remark(stage->location,
                       "fused with its adjoint: one pass and one all-reduce, with nothing kept for each element");
    return;
  }

  Op* adjoint =
      b.create(Kind::Stage, {stage->result(), stage->operands[1]}, Type(Scalar::Ptr), stage->imm)->set(Flag::Adjoint);
  if (plan == StagePlan::Save) {
    stage->set(Flag::Saves);
    b.module.addArgument(b.module.addBlock(adjoint->set(Flag::Saves)), Scalar::U64, body->arguments[0]->name);
    sumOverElements(adjoint, reverseBlock(body, adjoint->body(), seeds), nullptr);
    diagnostics.remark(stage->location,
                       "keeps each element's intermediates on its rank: one all-reduce forward and one backward");
    return;
  }

  // The analyses know the original ops, so those become the recomputation and a copy runs forward.
  stage->blocks.clear();
  Cloner(b.module).cloneBlock(body, b.module.addBlock(stage));
  adjoint->blocks = {body};
  body->parent = adjoint;
  llvm::for_each(seeds, enter);
  llvm::DenseSet<const Op*> outputs;
  walk(body, [&](const Op* op) {
    if (op->effect() == Effect::Write && !isInside(rootOf(op->address()), adjoint)) outputs.insert(op);
  });
  const Cotangents captured = reverseBlock(body, body, seeds);
  for (const Op* output : outputs) std::erase(output->parent->ops, output);
  body->yields.clear();
  sumOverElements(adjoint, captured, nullptr);
  diagnostics.remark(stage->location,
                     "runs each element again for its adjoint: one all-reduce forward and one backward");
}

} // namespace sgc
