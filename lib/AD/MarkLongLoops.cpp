// Only the reverse pass knows what a loop saves, and whether its steps can run again. So this tries that pass on
// copies.
#include "AD/MarkLongLoops.h"

#include "AD/Checkpoint/RecordEffects.h"
#include "AD/Reverse/Reverse.h"
#include "AD/Reverse/SavedBytes.h"
#include "Analysis/LoopMemory.h"
#include "Analysis/Polynomial.h"
#include "IR/Clone.h"
#include "Transforms/Loops/LoopCost.h"
#include "Transforms/Loops/LoopNest.h"
#include "Transforms/Passes.h"

namespace sgc {
namespace {

constexpr double largestTape = 128e6, fewestSteps = 16;
constexpr double largestTapeOfDirection = 16e6, largestTapeBeforeMark = 96e6;
constexpr std::size_t largestStep = 3000; // in ops, of which there will be four more copies

bool isAlternativeToStage(const Op* loop) {
  const Op* choice = loop->parent->parent;
  return choice && choice->is<If>() && loop->parent == choice->blocks[1] &&
         llvm::any_of(choice->body()->ops, [](const Op* op) { return op->is<Stage>() && op->as<Stage>()->raised; });
}

bool isEndedByReal(const Loop* loop) {
  llvm::SetVector<const Value*> causes;
  causes.insert(loop->decision());
  for (std::size_t k = 0; k < causes.size(); ++k) {
    const Value* cause = causes[k];
    if (cause->type.isReal()) return true;
    if (!cause->type.isBool() || !cause->op || !isInside(cause, loop)) continue;
    causes.insert(cause->op->operands.begin(), cause->op->operands.end());
    for (const Block* block : cause->op->blocks)
      for (const Value* yielded : block->yields)
        if (yielded->type.isBool()) causes.insert(yielded);
  }
  return false;
}

// A loop with no others in it, that goes through an array, saves about as much as the array holds.
// One with no count is likely to be long if it is the user's and a real ends it, as a time or a tolerance does.
bool mayBeLong(const Loop* any) {
  const For* loop = any->as<For>();
  if (!loop) return userLocation(any->location) == any->location && isEndedByReal(any);
  if (anyOp(loop->body(), [](const Op* op) { return repeats(op) || op->is<Contract, MatrixOp>(); }))
    return likelyRuns(loop) >= fewestSteps;
  if (loop->count()->isConstant())
    return likelyRuns(loop) * 8 * static_cast<double>(countOps(loop->body())) > largestTape;
  return !anyOp(loop->body(),
                [&](const Op* op) { return op->is<ScalarAccess>() && dependsOnIndex(op->operands[0], loop); });
}

bool isPlainStep(const Loop* loop) {
  return countOps(loop->body()) <= largestStep && !BodyContents(loop).anyOp([](const Op* op) {
    if (isOnWayToThrow(op)) return false;
    if (isCallOf(op, {RuntimeFunction::plan_team, RuntimeFunction::note_arguments})) return false;
    if (op->is<ForeignCall>()) return !traitsOf(op).pure || !traitsOf(op).contained;
    return op->is<Primitive, Checkpoint, Elements, Adopt>() || op->effects().isCollective;
  });
}

std::vector<Loop*> findCandidates(const Block* block, bool isEager) {
  std::vector<Loop*> found;
  for (Op* op : endsInThrow(block) ? std::vector<Op*>() : block->ops) {
    // A block's loops change memory from outside it, which no checkpoint of its own tape could hold.
    const bool isInBlocks = op->is<Stage>() && op->as<Stage>()->schedule == Schedule::blocks;
    if (isInBlocks || isAlternativeToStage(op) || (op->is<Loop>() && containsOp<Checkpoint>(op->body()))) continue;
    Loop* loop = op->as<Loop>();
    // What an inner loop changes would come from the checkpoints' heap in every iteration of the outer one.
    const bool repeatsOften = op->is<Loop>() && likelyRuns(op) >= fewestSteps;
    if (loop && (isEager || mayBeLong(loop)) && isPlainStep(loop)) found.push_back(loop);
    else if (isEager || !repeatsOften)
      for (const Block* nested : op->blocks) llvm::append_range(found, findCandidates(nested, isEager));
  }
  return found;
}

Values valuesOf(const Function* function) {
  Values all = function->body->arguments;
  walk(function->body, [&](const Op* op) {
    llvm::append_range(all, op->results);
    for (const Block* block : op->blocks) llvm::append_range(all, block->arguments);
  });
  return all;
}

// A copy of a function, turned into its forward sweep.
class Trial {
public:
  Diagnostics diagnostics;
  Function* forward;

  Trial(Module& module, Function* entry, ReverseOptions options) : forward(cloneWithCallees(module, entry)) {
    for (const auto [copy, original] : llvm::zip(valuesOf(forward), valuesOf(entry))) {
      originals[copy] = original;
      if (copy->owner && copy->owner->parent) loops[original->owner->parent] = copy->owner->parent;
    }
    for (Function* function : reachableFrom(forward)) hoistLocals(module, *function);
    differentiate(module, forward, options, diagnostics);
  }

  Value* originalOf(const Value* value) const { return originals.lookup(value); }
  const Op* copyOf(const Loop* loop) const { return loops.lookup(loop); }

private:
  llvm::DenseMap<const Value*, Value*> originals;
  llvm::DenseMap<const Op*, const Op*> loops;
};

// A nested operation has become such a loop. A container is no part of a state, and may be gone when a step runs again.
bool fillsContainer(const PointsTo& pointsTo, const Loop* loop) {
  return BodyContents(loop).anyOp([&](const Op* op) {
    return llvm::any_of(op->writtenPointers(), [&](const Value* pointer) {
      return llvm::any_of(pointsTo.of(pointer), [](Place place) { return place.object->isAdopted(); });
    });
  });
}

// Then a checkpoint could fall between a receive and its wait.
bool keepsRequests(const PointsTo& pointsTo, const Loop* loop) {
  const LoopMemory memory(pointsTo, loop);
  return memory.contents().anyOp([&](const Op* op) {
    return isCallOf(op, {RuntimeFunction::note_arguments}) &&
           llvm::any_of(op->writtenPointers(), [&](const Value* pointer) {
             return llvm::any_of(pointsTo.of(pointer),
                                 [&](Place place) { return memory.outlivesIteration(place.object); });
           });
  });
}

// What stands for a value in front of the loop.
using Known = std::function<Value*(Value*)>;

// Of the memory that a state would hold. Null if that cannot be foreseen.
Value* buildStateBytes(Builder& b, const PointsTo& pointsTo, const Loop* loop, const Known& known) {
  const LoopMemory memory(pointsTo, loop);
  llvm::SetVector<const Object*> changed;
  llvm::DenseSet<const Object*> freed;
  memory.contents().forEachOp([&](const Op* op) {
    for (Value* pointer : isOnWayToThrow(op) ? Values() : op->writtenPointers())
      for (const Place place : pointsTo.of(pointer)) {
        if (memory.outlivesIteration(place.object)) changed.insert(place.object);
        if (op->is<Delete>()) freed.insert(place.object);
      }
  });
  Precomputer before(b, known);
  Estimator estimate(before);
  Value* bytes = estimate.number(64); // what the loop carries
  for (const Object* object : changed) {
    const Allocate* array = object->site ? object->site->as<Allocate>() : nullptr;
    if (!array) return nullptr;
    Value* own = b.mul(estimate.count(array->countOrOne(b)), estimate.number(static_cast<double>(array->size)));
    for (const Op* outer = array->parent->parent; outer; outer = outer->parent->parent)
      if (outer->is<Loop>() && !isInside(loop->parent, outer) && !(outer == loop && freed.contains(object)))
        own = b.mul(own, estimate.iterations(outer));
    bytes = b.add(bytes, own);
  }
  return estimate.hasGuessed ? nullptr : bytes;
}

Known inTrial(const Trial& trial, const Known& known) {
  return [&](Value* copy) { return trial.originalOf(copy) ? known(trial.originalOf(copy)) : nullptr; };
}

struct Forecast {
  Value *isLarge, *statesAreSmaller;
};

// The states and the longest run of steps must together take much less than the tape would.
Forecast buildForecast(Builder& b, const PointsTo& pointsTo, const Loop* loop, const Trial& trial, const Known& known,
                       double largest = largestTape) {
  Precomputer before(b, inTrial(trial, known));
  Estimator estimate(before);
  Value *tape = buildSavedBytes(estimate, b, trial.copyOf(loop)), *steps = estimate.iterations(trial.copyOf(loop));
  Value* isLarge = b.both(b.le(estimate.number(largest), tape), b.le(estimate.number(fewestSteps), steps));
  Value* state = buildStateBytes(b, pointsTo, loop, known);
  if (!state) return {isLarge, b.boolean(false)};
  Value* states = b.div(tape, b.mul(state, estimate.number(3)));
  return {isLarge, b.le(steps, b.mul(states, states))};
}

// A message may change any memory, so a step reads the grid's size again. That can be read in front of the loop too.
const Load* readOfParameter(const Value* value, const Loop* loop) {
  const Load* load = value->type.isInteger() ? value->definedBy<Load>() : nullptr;
  if (!load || !precedes(load->address(), loop) || !Polynomial::offsetOf(load->address()).constant()) return nullptr;
  const Value* root = rootOf(load->address());
  if (root->definedBy<Varying>()) root = root->op->operands[0];
  return root->owner && !root->owner->parent ? load : nullptr;
}

Known knownBefore(Builder& b, const Loop* loop) {
  return [&b, loop](Value* value) -> Value* {
    if (precedes(value, loop)) return value;
    const Load* load = readOfParameter(value, loop);
    return load ? b.load(load->address(), value->type) : nullptr;
  };
}

// A loop that fills a table gains at no size, which a trial with some large size shows.
Value* buildIsWorthIt(Builder& b, const PointsTo& pointsTo, const Loop* loop, const Trial& trial) {
  constexpr int largeSize = 1024;
  const Forecast example = buildForecast(b, pointsTo, loop, trial, [&](Value* value) -> Value* {
    if (value == loop->decision() && !value->isConstant()) return b.size(largeSize);
    const bool isInput =
        value->type.isInteger() && (!value->op || !value->op->isPure() || value->definedBy<Distance>() ||
                                    llvm::any_of(value->op->operands, [](Value* x) { return x->type.isReal(); }));
    return isInput && (precedes(value, loop) || readOfParameter(value, loop)) ? b.integer(value->type, largeSize)
                                                                              : nullptr;
  });
  if (example.statesAreSmaller->integer() == 0) return example.statesAreSmaller;
  const Forecast actual = buildForecast(b, pointsTo, loop, trial, knownBefore(b, loop));
  return b.both(actual.isLarge, actual.statesAreSmaller);
}

// How many steps of a loop with no count run before it is checkpointed. Zero is for a loop that never should be.
Value* buildPlainSteps(Builder& b, const PointsTo& pointsTo, const Loop* loop, const Trial& trial) {
  const Known known = knownBefore(b, loop);
  Value* state = buildStateBytes(b, pointsTo, loop, known);
  Precomputer before(b, inTrial(trial, known));
  Estimator estimate(before);
  Value* step = b.div(buildSavedBytes(estimate, b, trial.copyOf(loop)), estimate.iterations(trial.copyOf(loop)));
  if (!state || step->real() == 0.0) return b.size(0);
  Value* largest = estimate.number(largestTapeBeforeMark);
  Value* statesAreSmall = b.both(b.le(b.mul(state, estimate.number(fewestSteps)), largest),
                                 b.le(state, b.mul(step, estimate.number(fewestSteps))));
  Value* steps = b.div(largest, b.add(step, estimate.number(1)));
  return b.select(statesAreSmall, b.add(b.cast(steps, Scalar::U64), b.size(1)), b.size(0));
}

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
    if (fillsContainer(pointsTo, loop) || keepsRequests(pointsTo, loop)) continue;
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
    b.onlyIf(buildForecast(b, pointsTo, loop, trial, knownBefore(b, loop), largestTapeOfDirection).isLarge,
             [&] { callRuntime(b, RuntimeFunction::decline_directions); });
  }
  for (const auto [loop, check] : llvm::zip(loops, checks))
    loop->parent->take(llvm::find(loop->parent->ops, loop), *check);
  return true;
}

} // namespace sgc
