// Recognises counted loops, solves their induction variables, and unrolls the short ones.
#include "IR/Clone.h"
#include "Transforms/Loops/LoopRewrites.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// next = current + step, or current - step, or the address `step` elements on.
struct Step {
  Value* amount = nullptr;
  bool subtracts = false;
  std::int64_t stride = 0; // of an address
};

Step stepBetween(const Value* current, Value* next, const Op* loop) {
  const Op* op = resolved(next)->op;
  if (!op || current->type.isReal() || current->type.lanes) return {};
  const Index* index = op->as<Index>();
  if (index ? !index->isPlain() : !op->is<Add, Sub>()) return {};
  Value *left = resolved(op->operands[0]), *right = resolved(op->operands[1]);
  if (op->is<Add>() && right == current) std::swap(left, right);
  if (left != current || isInside(right, loop)) return {};
  return {right, op->is<Sub>(), index ? index->stride : 0};
}

Value* advance(Builder& b, Value* start, const Step& step, Value* times) {
  const Type type = start->type;
  const Scalar wide = type.scalar == Scalar::U64 ? Scalar::U64 : Scalar::I64;
  Value* distance = b.mul(b.cast(times, wide), b.cast(step.amount, wide));
  if (step.stride != 0) return b.index(start, distance, step.stride);
  Value* sum = step.subtracts ? b.sub(b.cast(start, wide), distance) : b.add(b.cast(start, wide), distance);
  if (type.size() == 8 || sum->isConstant()) return b.cast(sum, type.scalar);
  // An int that overflowed would be undefined behaviour.
  return b.create<Cast>(sum, type, type.scalar == Scalar::I32)->result();
}

// A loop's test, as `counter + offset` against a bound that does not change.
struct Test {
  const Comparison* comparison;
  bool counterIsLeft;
  unsigned carried;
  std::int64_t offset, stride; // the second if that is an index
};

std::optional<Test> testOf(const While* loop) {
  const Not* inverted = resolved(loop->again())->definedBy<Not>();
  const Comparison* comparison = resolved(inverted ? inverted->input() : loop->again())->definedBy<Comparison>();
  if (!comparison || comparison->is<Eq>() != (inverted != nullptr)) return std::nullopt;
  const bool counterIsLeft = isInside(resolved(comparison->left()), loop);
  Value* counter = resolved(comparison->operands[counterIsLeft ? 0 : 1]);
  if (counter->type.isReal() || isInside(resolved(comparison->operands[counterIsLeft ? 1 : 0]), loop))
    return std::nullopt;
  if (const Cast* cast = counter->definedBy<Cast>();
      cast && counter->type.size() == 8 && cast->input()->type.size() >= 4)
    counter = resolved(cast->input());
  std::int64_t offset = 0, stride = 0;
  if (const Add* sum = counter->definedBy<Add>(); sum && sum->right()->integer()) {
    offset = *sum->right()->integer();
    counter = resolved(sum->left());
  } else if (const Index* place = counter->definedBy<Index>();
             place && place->isPlain() && place->position()->integer()) {
    offset = *place->position()->integer();
    stride = place->stride;
    counter = resolved(place->base());
  }
  const auto* found = llvm::find(loop->body()->arguments, counter);
  if (found == loop->body()->arguments.end() || counter->type.size() < 4) return std::nullopt;
  return Test{comparison, counterIsLeft, static_cast<unsigned>(found - loop->body()->arguments.begin()), offset,
              stride};
}

// Null if the counter could step over its bound, or wrap around.
Value* tripCount(Builder& b, const While* loop, const Test& test, const Step& step) {
  if (!step.amount || (test.stride != 0 && test.stride != step.stride)) return nullptr;
  // A step that is not known must be upward, as any that goes the wrong way would end in an overflow.
  const bool isKnown = step.amount->isConstant();
  if (!isKnown && (step.subtracts || step.stride != 0 || !step.amount->type.isSigned())) return nullptr;
  const std::int64_t by = step.amount->integer().value_or(2) * (step.subtracts ? -1 : 1);
  Value* start = loop->initial(test.carried);
  Value* bound = resolved(test.comparison->operands[test.counterIsLeft ? 1 : 0]);
  const bool isOrdered = test.comparison->is<Lt, Le>();
  const bool mayWrap =
      bound->type.scalar == Scalar::U32 || start->type.scalar == Scalar::U32 || (by < 0 && !bound->type.isSigned());
  if (by == 0 || (isOrdered && (by > 0) != test.counterIsLeft) || (std::abs(by) != 1 && (!isOrdered || mayWrap)))
    return nullptr;

  if (test.stride != 0) start = b.index(start, b.integer(Scalar::I64, test.offset), test.stride);
  else if (test.offset != 0) start = b.add(start, b.integer(start->type, test.offset));
  if (step.stride == 0) start = b.cast(start, bound->type.scalar);
  const auto [low, high] = by > 0 ? std::pair(start, bound) : std::pair(bound, start);
  Value* span = step.stride != 0 ? b.cast(b.compute<Distance>({high, low}, Scalar::I64, step.stride), Scalar::U64)
                : bound->type.scalar == Scalar::U32 ? b.cast(b.sub(high, low), Scalar::U64)
                                                    : b.sub(b.cast(high, Scalar::U64), b.cast(low, Scalar::U64));
  if (!isOrdered) return span;
  Value* length =
      isKnown ? b.size(std::abs(by)) : b.select(b.isPositive(step.amount), b.cast(step.amount, Scalar::U64), b.size(1));
  span = b.add(span, b.sub(length, b.size(test.comparison->is<Lt>() ? 1 : 0)));
  return b.select(b.binaryLike(test.comparison, low, high), b.div(span, length), b.size(0));
}

// The test of a loop, the `if` that holds its body, and nothing else but arithmetic.
struct GuardedBody {
  If* branch = nullptr;
  unsigned side = 0;
};

std::optional<GuardedBody> guardedBodyOf(const While* loop) {
  Value* again = resolved(loop->again());
  GuardedBody found;
  for (Op* op : loop->body()->ops) {
    if (op->isPure()) continue;
    if (found.branch || !op->is<If>()) return std::nullopt;
    const Value* condition = resolved(op->as<If>()->condition());
    const bool isInverted = again->definedBy<Not>() && resolved(again->definedBy<Not>()->input()) == condition;
    found = {op->as<If>(), isInverted ? 1U : 0U};
    if ((!isInverted && condition != again) || !op->blocks[1 - found.side]->ops.empty()) return std::nullopt;
  }
  return found;
}

// What a carried value becomes in an iteration whose test holds. Null unless the last, failing iteration leaves it as
// it is, or takes the same step, as in `while (++p != end)`.
Value* nextIfGoingOn(const While* loop, unsigned k, const GuardedBody& guarded) {
  Value* next = resolved(loop->next(k));
  if (!guarded.branch) return nullptr;
  if (stepBetween(loop->carried(k), next, loop).amount) return next;
  Value *going = nullptr, *stopping = nullptr;
  if (next->op == guarded.branch) {
    const auto position = llvm::find(guarded.branch->results, next) - guarded.branch->results.begin();
    going = guarded.branch->blocks[guarded.side]->yields[position];
    stopping = guarded.branch->blocks[1 - guarded.side]->yields[position];
  } else if (const Select* choice = next->definedBy<Select>();
             choice && resolved(choice->condition()) == resolved(guarded.branch->condition())) {
    going = choice->operands[1 + guarded.side];
    stopping = choice->operands[2 - guarded.side];
  }
  return stopping && resolved(stopping) == loop->carried(k) ? resolved(going) : nullptr;
}

bool indexesLocal(const Block* body) {
  return anyOp(body, [](const Op* op) {
    const Index* index = op->as<Index>();
    return index && !index->position()->isConstant() && localAt(rootOf(index->base()));
  });
}

} // namespace

bool makeCounted(Builder& b, While* loop) {
  const auto test = testOf(loop);
  const auto guarded = guardedBodyOf(loop);
  if (!test || !guarded) return false;
  Values nexts;
  for (unsigned k = 0; k < loop->results.size(); ++k)
    if (!nexts.emplace_back(nextIfGoingOn(loop, k, *guarded))) return false;
  Value* count = tripCount(b, loop, *test, stepBetween(loop->carried(test->carried), nexts[test->carried], loop));
  if (!count) return false;

  For* counted = b.createFor(count);
  counted->parallel = loop->parallel;
  for (unsigned k = 0; k < nexts.size(); ++k) {
    counted->addCarried(b.module, loop->initial(k), loop->carried(k)->name);
    counted->next(k) = nexts[k];
    const Step last = stepBetween(loop->carried(k), loop->next(k), loop);
    loop->results[k]->replacement =
        last.amount ? advance(b, counted->results[k], last, b.size(1)) : counted->results[k];
    loop->carried(k)->replacement = counted->carried(k);
  }
  for (Op* op : loop->body()->ops) {
    if (op != guarded->branch) {
      counted->body()->append(op);
      continue;
    }
    const Block* body = op->blocks[guarded->side];
    for (Op* inner : body->ops) counted->body()->append(inner);
    for (const auto [result, yield] : llvm::zip(op->results, body->yields)) result->replacement = yield;
  }
  return true;
}

bool solveInductions(Builder& b, For* loop) {
  bool changed = false;
  for (unsigned k = 0; k < loop->results.size() && !loop->reversed; ++k) {
    const Step step = stepBetween(loop->carried(k), loop->next(k), loop);
    if (!step.amount) continue;
    loop->results[k]->replacement = advance(b, loop->initial(k), step, loop->count());
    b.atStartOf(loop->body(),
                [&] { loop->carried(k)->replacement = advance(b, loop->initial(k), step, loop->index()); });
    if (Value* formula = loop->carried(k)->replacement; formula->name.empty() && isInside(formula, loop))
      formula->name = loop->carried(k)->name;
    loop->removeCarried(k--);
    changed = true;
  }
  return changed;
}

// Beyond a single iteration, only where constant indices would let a local array live in registers.
bool unroll(Builder& b, Loop* loop) {
  constexpr std::uint64_t mostIterations = 16, mostOps = 400;
  const Block* body = loop->body();
  const For* counted = loop->as<For>();
  const auto decision = resolved(loop->decision())->integer();
  if (counted ? !decision : decision != 0) return false;
  if (counted && counted->independent) return false; // the C++ compiler vectorises it as a loop
  const std::uint64_t iterations = counted ? *decision : 1;
  if (iterations > 1 && (iterations > mostIterations || iterations * countOps(body) > mostOps || !indexesLocal(body) ||
                         anyOp(body, repeats)))
    return false;

  Values carried(llvm::ArrayRef(loop->operands).take_back(loop->results.size()));
  for (std::uint64_t iteration = 0; iteration < iterations; ++iteration) {
    Cloner cloner(b.module);
    if (counted)
      cloner.map(body->arguments[0],
                 b.size(static_cast<std::int64_t>(counted->reversed ? iterations - 1 - iteration : iteration)));
    for (const auto [k, value] : llvm::enumerate(carried)) cloner.map(loop->carried(k), value);
    const Values yields = cloner.cloneOps(body, b.block);
    carried.assign(yields.end() - carried.size(), yields.end());
  }
  for (const auto [result, value] : llvm::zip(loop->results, carried)) result->replacement = value;
  return true;
}

} // namespace sgc
