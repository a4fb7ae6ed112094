#include "AD/Checkpoint/Replay.h"

#include "Analysis/ElementReads.h"
#include "IR/Clone.h"

namespace sgc {
namespace {

// On some way through the block.
Op* lastToReadElements(const Block* block) {
  const auto last = llvm::find_if(llvm::reverse(block->ops), mayReadElements);
  if (last == block->ops.rend() || !(*last)->is<If>()) return last == block->ops.rend() ? nullptr : *last;
  Op *first = lastToReadElements((*last)->blocks[0]), *second = lastToReadElements((*last)->blocks[1]);
  return first ? first : second;
}

// A step with a stage is a run of its own, so nothing takes the state that it leaves. If its last stage only fills
// that state, and the adjoint runs each element again, the stage need only leave a record.
void skipLastStage(const Block* step) {
  Op* last = lastToReadElements(step);
  const Stage* stage = last ? last->as<Stage>() : nullptr;
  if (!stage || stage->schedule != Schedule::chunks || stage->raised || stage->isNested() || stage->saves ||
      stage->addsToTotals || !stage->sums().empty() || anyOp(stage->body(), mayThrow))
    return;
  stage->body()->ops.clear();
}

} // namespace

Replay::Replay(Builder& b, Loop* loop, Value* count, const CheckpointPlanner::Plan& plan)
    : b(b), loop(loop), forward(b.module.addBlock(nullptr)) {
  b.within(forward, [&] { writePlainLoop(plan); });
  callRuntime(b, RuntimeFunction::begin_reverse, checkpoints);
  runs = b.create<While>({});
  b.module.addBlock(runs)->yields = {b.boolean(false)};
  runs->addCarried(b.module, count, "end_step");
  b.within(runs->body(), [&] { writeCatchUp(runs->carried(0)); });
}

// Appends a copy of the step to a loop with the same carried values, after telling the runtime of them.
void Replay::copyStep(Loop* into, Value* index) const {
  Cloner cloner(b.module);
  if (const For* counted = loop->as<For>()) cloner.map(counted->index(), index);
  Values operands{checkpoints};
  for (unsigned k = 0; k < loop->carriedCount(); ++k)
    cloner.map(loop->carried(k), operands.emplace_back(into->carried(k)));
  callRuntime(b, RuntimeFunction::before_step, operands);
  const Values yields = cloner.cloneOps(loop->body(), into->body());
  into->body()->yields.assign(yields.end() - loop->carriedCount() - (into->is<While>() ? 1 : 0), yields.end());
}

void Replay::writePlainLoop(const CheckpointPlanner::Plan& plan) {
  const For* counted = loop->as<For>();
  Values options{plan.budget, counted ? counted->count() : b.size(0), b.boolean(plan.keepsJournal),
                 b.boolean(plan.savesRuns)};
  for (const unsigned site : plan.state) options.push_back(b.integer(Scalar::U32, site));
  checkpoints = callRuntime(b, RuntimeFunction::start_checkpoints, options)->result();
  checkpoints->name = "checkpoints";

  if (counted) plain = b.create<For>(loop->operands);
  else plain = b.create<While>(loop->operands);
  Block* step = b.module.addBlock(plain);
  for (const Value* argument : loop->body()->arguments) b.module.addArgument(step, argument->type, argument->name);
  for (const Value* result : loop->results) b.module.addResult(plain, result->type);
  b.within(step, [&] { copyStep(plain, counted ? step->arguments[0] : nullptr); });
  callRuntime(b, RuntimeFunction::after_last_step, checkpoints);
}

// Brings the state to the start of the run that ends before step `end`.
void Replay::writeCatchUp(Value* end) {
  Value* held = callRuntime(b, RuntimeFunction::restore_before, {checkpoints, end})->result();
  first = callRuntime(b, RuntimeFunction::first_saved_step, checkpoints)->result();
  first->name = "first_step";
  held->name = "held_step";
  Values restored;
  for (const Value* result : loop->results)
    restored.push_back(
        callRuntime(b, RuntimeFunction::restored, {checkpoints, b.size(restored.size())}, result->type)->result());
  catchUp = b.createFor(b.sub(first, held));
  for (const auto [value, result] : llvm::zip(restored, loop->results)) {
    catchUp->addCarried(b.module, value, result->name);
    value->name = result->name;
    value->pointee = result->pointee;
  }
  b.within(catchUp->body(), [&] { copyStep(catchUp, b.add(held, catchUp->index())); });
}

// Appends a loop that runs the original step `count` times, from the start of the run.
For* Replay::takeStep(Value* count) const {
  For* run = b.create<For>(count);
  llvm::append_range(run->operands, catchUp->results);
  b.module.handOverResults(loop, run);
  Block* step = run->blocks.emplace_back(loop->body());
  step->parent = run;
  Value* index = b.module.addArgument(step, Scalar::U64);
  step->arguments.pop_back();
  if (loop->is<For>()) {
    b.atStartOf(step, [&] { step->arguments[0]->replacement = b.add(first, index); });
    step->arguments[0] = index;
  } else {
    step->arguments.insert(step->arguments.begin(), index);
    step->yields.erase(step->yields.begin());
  }
  run->location = loop->location;
  skipLastStage(step);
  return run;
}

void Replay::finish(For* adjoint, Reloading& reloading) const {
  std::erase(b.block->ops, adjoint);
  callRuntime(b, RuntimeFunction::end_reverse, checkpoints);
  loop->parent->take(loop->parent->ops.erase(llvm::find(loop->parent->ops, loop)), *forward);
  b.module.handOverResults(loop, plain);

  b.within(runs->body(), [&] {
    adjoint->count() = b.sub(runs->carried(0), first);
    callRuntime(b, RuntimeFunction::before_saved_steps, checkpoints);
    reloading.replace(loop, takeStep(adjoint->count()));
    callRuntime(b, RuntimeFunction::after_saved_steps, checkpoints);
    b.block->append(adjoint);
    b.block->yields = {b.isPositive(first), first};
  });
  for (unsigned k = 0; k < adjoint->carriedCount(); ++k) {
    Value* cotangent = adjoint->results[k];
    const unsigned position = runs->addCarried(b.module, adjoint->initial(k), cotangent->name);
    adjoint->initial(k) = runs->carried(position);
    std::swap(adjoint->results[k], runs->results[position]);
    cotangent->op = runs;
    adjoint->results[k]->op = adjoint;
    runs->next(position) = adjoint->results[k];
  }
}

} // namespace sgc
