// The adjoint of a checkpointed loop. The forward loop saves nothing, and the runtime keeps a few of its states.
// For each step, last first: restore the latest state before it, run plainly up to it, run it saving, and reverse it.
#include "AD/Adjoint.h"

#include "IR/Clone.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {
namespace {

// Appends a copy of a step to a loop with the same carried values, after telling the runtime of them.
void copyStep(Builder& b, Value* checkpoints, const Op* loop, const Block* step, Op* into, Value* index) {
  Cloner cloner(b.module);
  if (loop->is(Kind::For)) cloner.map(step->arguments[0], index);
  const std::size_t count = loop->results.size();
  Values operands{checkpoints};
  std::string text = "before_step($0";
  for (const auto [k, carried] : llvm::enumerate(llvm::ArrayRef(step->arguments).take_back(count))) {
    cloner.map(carried, operands.emplace_back(into->carried(k)));
    text += ", $" + std::to_string(k + 1);
  }
  callRuntime(b, text + ")", operands);
  const Values yields = cloner.cloneOps(step, into->body());
  into->body()->yields.assign(yields.end() - count - (into->is(Kind::Loop) ? 1 : 0), yields.end());
}

void insertAround(Op* op, const Block& before, const Block& after) {
  std::vector<Op*>& ops = op->parent->ops;
  for (const Block* block : {&before, &after}) {
    for (Op* each : block->ops) each->parent = op->parent;
    ops.insert(llvm::find(ops, op) + (block == &after ? 1 : 0), block->ops.begin(), block->ops.end());
  }
}

} // namespace

// Gives the forward loop a plain copy of its body, and returns the runtime's record of it.
Value* AdjointWriter::checkpointForward(Op* loop, const CheckpointPlanner::Plan& plan) {
  Block before, after;
  Value* checkpoints = nullptr;
  const std::string sites =
      llvm::join(llvm::map_range(plan.state, [](unsigned site) { return std::to_string(site); }), ", ");
  b.within(&before, [&] {
    checkpoints = callRuntime(b, "start_checkpoints(tape, $0, $1, {" + sites + "})",
                              {plan.budget, loop->is(Kind::For) ? loop->operands[0] : b.size(0)}, Type(Scalar::Ptr))
                      ->result();
    checkpoints->name = "checkpoints";
  });
  b.within(&after, [&] { callRuntime(b, "after_last_step($0)", checkpoints); });
  insertAround(loop, before, after);

  const Block* step = loop->blocks.pop_back_val();
  Block* plain = b.module.addBlock(loop);
  for (const Value* argument : step->arguments) b.module.addArgument(plain, argument->type, argument->name);
  b.within(plain, [&] {
    copyStep(b, checkpoints, loop, step, loop, plain->arguments.empty() ? nullptr : plain->arguments[0]);
  });
  return checkpoints;
}

// Appends to the reverse loop what brings the state to the start of its step. Returns the carried values there.
Values AdjointWriter::replayUpTo(Value* checkpoints, const Op* loop, const Block* step, Value* index) {
  Value* first = callRuntime(b, "restore_before($0, $1)", {checkpoints, index}, Type(Scalar::U64))->result();
  Values restored;
  for (const auto [k, result] : llvm::enumerate(loop->results)) {
    static constexpr llvm::StringRef readers[] = {"restored<std::int64_t>", "restored<double>", "restored<void*>"};
    const llvm::StringRef reader = readers[result->type.isPointer() ? 2 : result->type.isReal() ? 1 : 0];
    restored.push_back(
        callRuntime(b, reader.str() + "($0, " + std::to_string(k) + ")", checkpoints, result->type)->result());
  }
  Op* replay = b.createFor(b.sub(index, first));
  for (const auto [value, result] : llvm::zip(restored, loop->results))
    b.module.addCarried(replay, value, result->name);
  b.within(replay->body(), [&] { copyStep(b, checkpoints, loop, step, replay, b.add(first, b.block->arguments[0])); });
  callRuntime(b, "before_saved_step($0)", checkpoints);
  return replay->results;
}

// The analyses know the original ops, so those become the step that saves.
AdjointWriter::Cotangents AdjointWriter::reverseCheckpointedStep(Value* checkpoints, const Op* loop, Block* step,
                                                                 Block* reverse, llvm::ArrayRef<Value*> seeds) {
  Values state;
  b.within(reverse, [&] { state = replayUpTo(checkpoints, loop, step, reverse->arguments[0]); });
  Cotangents inner = reverseBlock(step, step, seeds);
  for (Op* op : step->ops) reverse->append(op);
  if (loop->is(Kind::For)) state.insert(state.begin(), reverse->arguments[0]);
  for (const auto [argument, value] : llvm::zip(step->arguments, state)) argument->replacement = value;
  return inner;
}

} // namespace sgc
