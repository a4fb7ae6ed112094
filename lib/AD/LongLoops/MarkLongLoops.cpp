#include "AD/LongLoops/MarkLongLoops.h"

#include "AD/Checkpoint/RecordEffects.h"
#include "AD/LongLoops/Candidates.h"
#include "AD/LongLoops/Forecast.h"
#include "IR/Clone.h"
#include "Transforms/Loops/LoopNest.h"
#include "Transforms/Passes.h"

namespace sgc {
namespace {

Loop* appendMarkedCopy(Builder& b, const Loop* loop) {
  Loop* marked = Cloner(b.module).clone(loop, b.block);
  b.atStartOf(marked->body(), [&] { b.create<Checkpoint>(b.size(-1)); });
  b.block->yields = marked->results;
  return marked;
}

void appendMarkedAfter(Builder& b, While* loop, Value* plainSteps) {
  While* plain = Cloner(b.module).clone(loop, b.block);
  const Values state = plain->results;
  const unsigned goesOn = plain->addCarried(b.module, b.boolean(true), "goes_on"),
                 steps = plain->addCarried(b.module, b.size(0), "steps");
  b.within(plain->body(), [&] {
    Value *again = plain->again(), *count = b.add(plain->carried(steps), b.size(1));
    plain->next(goesOn) = again;
    plain->next(steps) = count;
    plain->again() = b.both(again, b.invert(b.eq(count, plainSteps)));
  });
  If* rest = b.createIf(plain->results[goesOn]);
  rest->blocks[1]->yields = state;
  b.within(rest->body(), [&] { appendMarkedCopy(b, loop)->operands = state; });
  b.module.handOverResults(loop, rest);
}

// `choice` is whether to checkpoint a counted loop, or after how many steps to checkpoint another.
void mark(Builder& b, Loop* loop, Block* preparation, Value* choice) {
  b.rewrite(loop->parent, [&](Op* op) {
    if (op != loop) return b.block->append(op);
    b.block->take(b.block->ops.end(), *preparation);
    if (While* uncounted = loop->as<While>()) appendMarkedAfter(b, uncounted, choice);
    else b.within(b.createAlternative(choice, loop), [&] { appendMarkedCopy(b, loop); });
  });
}

} // namespace

bool markLongLoops(Module& module, Function* entry, ReverseOptions options, bool isEager, Diagnostics& diagnostics) {
  const std::vector<Loop*> candidates = findCandidates(entry->body, isEager);
  if (candidates.empty()) return false;
  Function* marked = cloneWithCallees(module, entry);
  const Trial unmarked(module, marked, options);
  if (unmarked.diagnostics.hasErrors()) return false;

  const PointsTo pointsTo(marked);
  Builder b(module, nullptr);
  std::vector<std::tuple<Loop*, Block*, Value*>> chosen;
  for (Loop* loop : findCandidates(marked->body, isEager)) {
    if (!canBeCutIntoSteps(pointsTo, loop)) continue;
    b.block = module.addBlock(nullptr);
    b.location = loop->location;
    Value* choice = loop->is<For>() ? (isEager ? b.boolean(true) : buildIsWorthIt(b, pointsTo, loop, unmarked))
                                    : (isEager ? b.size(2) : buildPlainSteps(b, pointsTo, loop, unmarked));
    // A mark keeps a body out of tiles, so it must be sure to matter.
    const bool isSure = isEager || (loop->is<For>() && choice->integer() == 1);
    if (isSure || (!enclosingStage(loop->parent) && choice->integer() != 0)) chosen.emplace_back(loop, b.block, choice);
  }
  if (chosen.empty()) return false;
  for (const auto& [loop, preparation, choice] : chosen) mark(b, loop, preparation, choice);
  optimize(module, *marked);

  const Trial replayed(module, marked, options);
  // Messages always need the journal, and cost much more than it does.
  const bool mindsJournal =
      llvm::none_of(candidates, [](const Loop* loop) { return containsOp<Message>(loop->body()); });
  const auto countDrawbacks = [&](const Trial& trial) {
    auto count =
        llvm::count_if(trial.diagnostics.all, [](const Diagnostic& x) { return x.level != Diagnostic::Remark; });
    for (const Function* function : reachableFrom(trial.forward))
      walk(function->body, [&](const Op* op) { count += mindsJournal && (isRecall(op) || runsOnlyOnce(op)) ? 1 : 0; });
    return count;
  };
  if (countDrawbacks(replayed) > countDrawbacks(unmarked)) return false;
  for (const auto& [loop, preparation, choice] : chosen)
    diagnostics.remark(loop->location, std::string("this loop is checkpointed ") +
                                           (loop->is<While>()      ? "once it has saved 96 MB"
                                            : choice->isConstant() ? "because it would save over 128 MB"
                                                                   : "if it would save over 128 MB"));
  entry->body = marked->body;
  return true;
}

bool declineLongLoops(Module& module, Function* entry, ReverseOptions options) {
  std::vector<Loop*> loops = findCandidates(entry->body, false);
  // Other ranks would not give up.
  std::erase_if(loops, [](const Loop* loop) { return enclosingStage(loop->parent); });
  if (loops.empty()) return false;
  const Trial trial(module, entry, options);
  if (trial.diagnostics.hasErrors()) return false;
  const PointsTo pointsTo(entry);
  std::vector<Block*> checks;
  for (const Loop* loop : loops) {
    Builder b(module, checks.emplace_back(module.addBlock(nullptr)), loop->location);
    b.onlyIf(buildIsTooLongForDirections(b, pointsTo, loop, trial),
             [&] { callRuntime(b, RuntimeFunction::decline_directions); });
  }
  for (const auto [loop, check] : llvm::zip(loops, checks))
    loop->parent->take(llvm::find(loop->parent->ops, loop), *check);
  return true;
}

} // namespace sgc
