// A check that each iteration makes is made in front of the loop, for the first and the last. That is the same if the
// iterations that pass it are consecutive, as they are for an index that moves in equal steps.
#include "Analysis/Precomputer.h"
#include "Transforms/Loops/InspectNests.h"
#include "Transforms/Passes.h"

#include <set>

namespace sgc {
namespace {

// Far enough for a flattened index, and for the checks that come out of several loops.
constexpr int deepestExpression = 24;

class LoopChecks {
public:
  LoopChecks(Builder& b, const BlockOp* loop)
      : b(b), loop(loop), index(loop->is<For>() ? loop->as<For>()->index() : nullptr) {}

  // With `aliasing`, it also inspects nests.
  bool hoistAll(Aliasing* aliasing) {
    bool isReached = true; // in every iteration, unless the call fails anyway
    bool hasInspected = false;
    return std::erase_if(loop->body()->ops,
                         [&](Op* op) {
                           if (failureOf(op)) return isLoopsOwnTest(op->as<If>()) || (isReached && hoist(op->as<If>()));
                           isReached = isReached && !throwsOtherwise(op);
                           hasInspected |= isReached && aliasing && inspectInFront(b, loop, op, *aliasing);
                           return false;
                         }) > 0 ||
           hasInspected;
  }

private:
  static bool throwsOtherwise(const Op* op) {
    if (op->blocks.empty()) return !op->is<Fail>() && mayThrow(op);
    return llvm::any_of(op->blocks, [](const Block* block) { return llvm::any_of(block->ops, throwsOtherwise); });
  }

  bool isLoopsOwnTest(const If* check) const {
    const Le* test = resolved(check->condition())->definedBy<Le>();
    return test && check->blocks[1]->ops.empty() && resolved(test->left()) == resolved(loop->decision()) &&
           resolved(test->right()) == index;
  }

  bool isFixed(Value* value) const { return !isInside(resolved(value), loop); }

  // Wrapping could hide a failure only between ends that are 2^32 apart.
  bool isAffine(Value* value, int depth) const {
    value = resolved(value);
    if (isFixed(value) || value == index) return true;
    const Op* op = value->op;
    if (!op || depth == deepestExpression || !value->type.isInteger() || value->type.size() < 4) return false;
    if (op->is<Mul>() && llvm::none_of(op->operands, [&](Value* x) { return isFixed(x); })) return false;
    return op->is<Add, Sub, Mul, Neg, Cast>() &&
           llvm::all_of(op->operands, [&](Value* x) { return isAffine(x, depth + 1); });
  }

  // Whether the iterations in which the condition has this outcome are consecutive.
  bool isInterval(Value* condition, bool outcome, int depth) const {
    if (isFixed(condition)) return true;
    const Op* op = resolved(condition)->op;
    if (!op || depth == deepestExpression) return false;
    if (op->is<Not>()) return isInterval(op->operands[0], !outcome, depth + 1);
    if (!op->is<And, Or, Lt, Le>()) return false;
    Value *left = op->operands[0], *right = op->operands[1];
    if (op->is<And, Or>())
      return (op->is<And>() == outcome || isFixed(left) || isFixed(right)) && isInterval(left, outcome, depth + 1) &&
             isInterval(right, outcome, depth + 1);
    // An unsigned number is large on both sides of the range in which it is small.
    return (left->type.isSigned() || isFixed(outcome ? right : left)) && isAffine(left, 0) && isAffine(right, 0);
  }

  // Whether the check fails in that iteration, and then what it shows. Empty if those cannot be had.
  Values evaluate(const If* check, Value* iteration) {
    Precomputer inFront(b, [&](Value* value) { return value == index ? iteration : isFixed(value) ? value : nullptr; });
    Values found{inFront(check->condition())};
    for (Value* shown : failureOf(check)->shown()) found.push_back(inFront(shown));
    if (llvm::is_contained(found, nullptr)) return {};
    if (check->blocks[0]->ops.empty()) found[0] = b.invert(found[0]);
    return found;
  }

  bool hoist(const If* check) {
    const Fail* failure = failureOf(check);
    if (!isInterval(check->condition(), check->blocks[0]->ops.empty(), 0)) return false;
    b.location = failure->location;
    const Values first = evaluate(check, b.size(0));
    if (first.empty()) return false;
    const Values last =
        index && !isFixed(check->condition()) ? evaluate(check, b.sub(loop->decision(), b.size(1))) : first;
    Value* runs = loop->is<While>() ? b.boolean(true) : b.isPositive(loop->decision());
    b.onlyIf(b.both(runs, b.either(first[0], last[0])), [&] {
      Values shown;
      for (unsigned k = 1; k < first.size(); ++k) shown.push_back(b.select(first[0], first[k], last[k]));
      b.createLike(failure, shown);
    });
    return true;
  }

  Builder& b;
  const BlockOp* loop;
  const Value* index;
};

using Outcomes = std::set<std::pair<const Value*, bool>>;

bool removeRepeated(Block* block, Outcomes passed) {
  bool changed = false;
  changed |= std::erase_if(block->ops, [&](const Op* op) {
               if (failureOf(op)) return !passed.insert({op->as<If>()->condition(), op->blocks[0]->ops.empty()}).second;
               for (Block* nested : op->blocks) changed |= removeRepeated(nested, passed);
               return false;
             }) > 0;
  return changed;
}

bool hoistFromLoops(Module& module, Function& function, bool leavesBodies, Aliasing* aliasing = nullptr) {
  if (!containsOp<Fail>(function.body)) return false;
  bool changed = removeRepeated(function.body, {});
  Builder b(module, nullptr);
  b.rewriteAll(function.body, [&](Op* op) {
    if (op->is<Loop>() || (leavesBodies && op->is<Stage>()))
      changed |= LoopChecks(b, op->as<BlockOp>()).hoistAll(aliasing);
    b.block->append(op);
  });
  return changed;
}

} // namespace

bool hoistChecks(Module& module, Function& function) { return hoistFromLoops(module, function, false); }

bool hoistChecksFromBodies(Module& module, Function* entry) {
  // What a body throws reaches all ranks. Outside one, all must find it for themselves.
  const bool leavesBodies = !anyReachableOp(entry, [](const Op* op) { return op->effects().varies; });
  // Nests are inspected only once all that can be is checked by its ends.
  const auto inspect = [&] {
    Aliasing aliasing(*entry);
    return hoistFromLoops(module, *entry, leavesBodies, &aliasing);
  };
  bool changed = false;
  for (; containsOp<Fail>(entry->body) && (hoistFromLoops(module, *entry, leavesBodies) || inspect()); changed = true)
    optimize(module, *entry);
  return changed;
}

} // namespace sgc
