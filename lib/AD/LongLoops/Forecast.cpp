#include "AD/LongLoops/Forecast.h"

#include "AD/LongLoops/Candidates.h"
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

constexpr double largestTapeOfDirection = 16e6, largestTapeBeforeMark = 96e6;

Values valuesOf(const Function* function) {
  Values all = function->body->arguments;
  walk(function->body, [&](const Op* op) {
    llvm::append_range(all, op->results);
    for (const Block* block : op->blocks) llvm::append_range(all, block->arguments);
  });
  return all;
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

} // namespace

Trial::Trial(Module& module, Function* entry, ReverseOptions options) : forward(cloneWithCallees(module, entry)) {
  for (const auto [copy, original] : llvm::zip(valuesOf(forward), valuesOf(entry))) {
    originals[copy] = original;
    if (copy->owner && copy->owner->parent) loops[original->owner->parent] = copy->owner->parent;
  }
  for (Function* function : reachableFrom(forward)) hoistLocals(module, *function);
  differentiate(module, forward, options, diagnostics);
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

Value* buildIsTooLongForDirections(Builder& b, const PointsTo& pointsTo, const Loop* loop, const Trial& trial) {
  return buildForecast(b, pointsTo, loop, trial, knownBefore(b, loop), largestTapeOfDirection).isLarge;
}

} // namespace sgc
