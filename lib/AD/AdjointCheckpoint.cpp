// The adjoint of a checkpointed loop. The forward loop saves nothing, and the runtime keeps a few of its states.
// For each run of steps, last first: restore the latest state before it, go plainly up to it, run it as an ordinary
// loop that saves, and reverse that.
#include "AD/Adjoint.h"

#include "AD/RuntimeCalls.h"
#include "IR/Clone.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {
namespace {

// Appends a copy of a step to a loop with the same carried values, after telling the runtime of them.
void copyStep(Builder& b, Value* checkpoints, const Op* loop, Op* into, Value* index) {
  Cloner cloner(b.module);
  if (loop->is(Kind::For)) cloner.map(loop->body()->arguments[0], index);
  const std::size_t count = loop->results.size();
  Values operands{checkpoints};
  std::string text = "before_step($0";
  for (unsigned k = 0; k < count; ++k) {
    cloner.map(loop->carried(k), operands.emplace_back(into->carried(k)));
    text += ", $" + std::to_string(k + 1);
  }
  callRuntime(b, text + ")", operands);
  const Values yields = cloner.cloneOps(loop->body(), into->body());
  into->body()->yields.assign(yields.end() - count - (into->is(Kind::Loop) ? 1 : 0), yields.end());
}

Value* startCheckpoints(Builder& b, const Op* loop, const CheckpointPlanner::Plan& plan) {
  std::string options =
      ".sites = {" + llvm::join(llvm::map_range(plan.state, [](unsigned site) { return std::to_string(site); }), ", ") +
      "}";
  if (plan.keepsJournal) options += ", .keeps_journal = true";
  if (plan.savesRuns) options += ", .saves_runs = true";
  Value* checkpoints =
      callRuntime(b, "start_checkpoints(tape, $0, $1, {" + options + "})",
                  {plan.budget, loop->is(Kind::For) ? loop->operands[0] : b.size(0)}, Type(Scalar::Ptr))
          ->result();
  checkpoints->name = "checkpoints";
  return checkpoints;
}

// Appends what brings the state to the start of the run that ends before step `end`. Returns that step, and the loop
// whose results are the carried values there.
std::pair<Value*, Op*> replayUpToRun(Builder& b, Value* checkpoints, const Op* loop, Value* end) {
  Value* held = callRuntime(b, "restore_before($0, $1)", {checkpoints, end}, Type(Scalar::U64))->result();
  Value* first = callRuntime(b, "first_saved_step($0)", checkpoints, Type(Scalar::U64))->result();
  first->name = "first_step";
  Values restored;
  for (const auto [k, result] : llvm::enumerate(loop->results)) {
    static constexpr llvm::StringRef readers[] = {"restored<std::int64_t>", "restored<double>", "restored<void*>"};
    const llvm::StringRef reader = readers[result->type.isPointer() ? 2 : result->type.isReal() ? 1 : 0];
    restored.push_back(callRuntime(b, reader + "($0, " + llvm::Twine(k) + ")", checkpoints, result->type)->result());
  }
  Op* replay = b.createFor(b.sub(first, held));
  for (const auto [value, result] : llvm::zip(restored, loop->results))
    b.module.addCarried(replay, value, result->name);
  b.within(replay->body(), [&] { copyStep(b, checkpoints, loop, replay, b.add(held, b.block->arguments[0])); });
  return {first, replay};
}

// Makes a loop of either kind run `count` of its steps, from step `first`.
void restrictToRun(Builder& b, Op* loop, Value* first, Value* count, const Values& initial) {
  Block* step = loop->body();
  Value* index = b.module.addArgument(step, Scalar::U64);
  step->arguments.pop_back();
  if (loop->is(Kind::For)) {
    const std::vector<Op*> rest = std::exchange(step->ops, {});
    b.within(step, [&] { step->arguments[0]->replacement = b.add(first, index); });
    llvm::append_range(step->ops, rest);
    step->arguments[0] = index;
  } else {
    step->arguments.insert(step->arguments.begin(), index);
    step->yields.erase(step->yields.begin());
  }
  loop->kind = Kind::For;
  loop->operands = {count};
  llvm::append_range(loop->operands, initial);
}

// The values `from` then come from `to`, which has results of the same types, and `from` gets new ones.
void handOverResults(Module& module, Op* from, Op* to) {
  to->results = std::exchange(from->results, {});
  for (Value* result : to->results) {
    result->op = to;
    module.addResult(from, result->type, result->name);
  }
}

} // namespace

// Writes the plain copies of the step, before its adjoint changes it.
AdjointWriter::Replay AdjointWriter::beginReplay(Op* loop, Value* count, const CheckpointPlanner::Plan& plan) {
  Replay replay;
  replay.forward = b.module.addBlock(nullptr);
  b.within(replay.forward, [&] {
    replay.checkpoints = startCheckpoints(b, loop, plan);
    replay.plain = b.create(loop->kind, loop->operands);
    Block* step = b.module.addBlock(replay.plain);
    for (const Value* argument : loop->body()->arguments) b.module.addArgument(step, argument->type, argument->name);
    for (const Value* result : loop->results) b.module.addResult(replay.plain, result->type);
    b.within(step, [&] {
      copyStep(b, replay.checkpoints, loop, replay.plain, loop->is(Kind::For) ? step->arguments[0] : nullptr);
    });
    callRuntime(b, "after_last_step($0)", replay.checkpoints);
  });

  callRuntime(b, "begin_reverse($0)", replay.checkpoints);
  replay.runs = b.create(Kind::Loop, {});
  Block* run = b.module.addBlock(replay.runs);
  run->yields = {b.boolean(false)};
  b.module.addCarried(replay.runs, count, "end_step");
  b.within(run, [&] {
    std::tie(replay.first, replay.catchUp) = replayUpToRun(b, replay.checkpoints, loop, replay.runs->carried(0));
  });
  return replay;
}

// The analyses know the original loop, so that moves into the reverse pass, in front of its ordinary adjoint.
void AdjointWriter::finishReplay(const Replay& replay, Op* loop, Op* reverse) {
  std::erase(b.block->ops, reverse);
  callRuntime(b, "end_reverse($0)", replay.checkpoints);
  std::vector<Op*>& ops = loop->parent->ops;
  for (Op* op : replay.forward->ops) op->parent = loop->parent;
  ops.insert(ops.erase(llvm::find(ops, loop)), replay.forward->ops.begin(), replay.forward->ops.end());
  handOverResults(b.module, loop, replay.plain);

  Op* runs = replay.runs;
  b.within(runs->body(), [&] {
    Value* length = b.sub(runs->carried(0), replay.first);
    callRuntime(b, "before_saved_steps($0)", replay.checkpoints);
    restrictToRun(b, loop, replay.first, length, replay.catchUp->results);
    b.block->append(loop);
    callRuntime(b, "after_saved_steps($0)", replay.checkpoints);
    reverse->operands[0] = length;
    b.block->append(reverse);
    b.block->yields = {b.isPositive(replay.first), replay.first};
  });
  for (unsigned k = 0; k < reverse->results.size(); ++k) {
    Value* cotangent = reverse->results[k];
    const unsigned position = b.module.addCarried(runs, reverse->initial(k), cotangent->name);
    reverse->initial(k) = runs->carried(position);
    std::swap(reverse->results[k], runs->results[position]);
    cotangent->op = runs;
    reverse->results[k]->op = reverse;
    runs->next(position) = reverse->results[k];
  }
}

} // namespace sgc
