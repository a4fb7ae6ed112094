#include "AD/Effects.h"

#include "AD/Outside.h"
#include "AD/RuntimeCalls.h"
#include "AD/Stages.h"
#include "Analysis/Aliasing.h"
#include "Analysis/LoopMemory.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

constexpr llvm::StringRef storageType = "Storage";

const Op* loopOf(const Op* marker) {
  for (const Block* block = marker->parent; block->parent; block = block->outer())
    if (block->parent->repeats())
      return block->parent->isLoop() && !isInside(marker->operands[0], block->parent) ? block->parent : nullptr;
  return nullptr;
}

struct ReplayObstacle {
  const Op* op = nullptr;
  llvm::StringRef reason = {};
};

class ObstacleFinder {
public:
  ObstacleFinder(const PointsTo& pointsTo, const Activity& activity, const Outside& outside)
      : pointsTo(pointsTo), activity(activity), outside(outside) {}

  ReplayObstacle in(const Op* loop) const {
    const LoopMemory memory(pointsTo, loop);
    if (const Op* nested = memory.lastingNestedContainer([&](const Object* each) { return activity.hasShadow(each); }))
      return {nested,
              "the elements of this sharded state own memory; use numbers, std::array or plain structs of those"};
    ReplayObstacle found;
    memory.contents().forEachOp([&](const Op* op) {
      if (const llvm::StringRef reason = outside.isReplayed(op) ? against(op) : ""; !found.op && !reason.empty())
        found = {op, reason};
    });
    return found;
  }

private:
  llvm::StringRef against(const Op* op) const {
    if (op->is(Kind::Primitive))
      for (unsigned k = 0; k < op->operands.size(); ++k)
        if (runtimeValueType(op, k).empty() && outside.isHanded(op, k))
          return "an argument of this call may be gone or changed by then; copy it to a local variable before the loop";
    if ((op->is(Kind::Adopt) && outside.of(op->operands[0])) ||
        (op->is(Kind::Stage) && outside.holds(op, op->operands[0], 1)))
      return "this container goes to a variable that code with effects also changes; give each its own variable";
    bool mixes = op->is(Kind::Load) && activity.hasShadow(op->result()) && outside.holds(op, op->address(), 8);
    if (op->is(Kind::Store)) mixes = activity.hasShadow(op->operands[1]) && outside.runsOnce(op);
    if (op->effect() == Effect::Write && outside.runsOnce(op))
      mixes |= activity.at(op->address()) || (op->is(Kind::Delete) && activity.hasShadow(op->address()));
    return mixes ? "this uses values with derivatives that a checkpoint cannot restore; copy them to a local variable "
                   "just before the loop"
                 : "";
  }

  const PointsTo& pointsTo;
  const Activity& activity;
  const Outside& outside;
};

class EffectRecorder {
public:
  EffectRecorder(Module& module, const PointsTo& pointsTo, const Outside& outside)
      : b(module, nullptr), pointsTo(pointsTo), outside(outside) {}

  // The analyses cannot follow the changes, so all is decided first.
  void run() {
    pointsTo.forEachOp([&](const Op* op) { decide(op); });
    for (const Function* function : pointsTo.functions()) rewrite(function->body);
  }

private:
  struct Decision {
    bool runsOnce = false, recallsResult = false, journalsRule = false;
    llvm::SmallVector<unsigned, 2> recalledOperands;
  };

  // A local has another address when its step runs again, unlike a pointer to it that the journal holds.
  bool comparesAddressesOfTwoRuns(const Op* op) const {
    if (!(op->is(Kind::Distance) || (op->kind >= Kind::Eq && op->kind <= Kind::Le))) return false;
    const auto isLocal = [&](Place place) { return endsWithBlock(place.object->site); };
    return llvm::any_of(op->operands, [&](const Value* x) { return outside.of(x); }) &&
           llvm::any_of(op->operands, [&](const Value* x) { return llvm::any_of(pointsTo.of(x), isLocal); });
  }

  bool recallsOperand(const Op* op, unsigned k) const {
    Value* operand = op->operands[k];
    switch (op->kind) {
    case Kind::Load: return k == 0 && outside.holds(op, operand, op->accessType().size());
    case Kind::Contract: return (k == ContractLeft || k == ContractRight) && outside.holds(op, operand, op->imm);
    case Kind::Elements: return k == 1 && outside.holds(op, operand, 1);
    case Kind::Guard: return k == 0 && outside.holds(op, operand, op->imm);
    case Kind::Opaque:
    case Kind::Primitive: return outside.isHanded(op, k);
    default: return false;
    }
  }

  void decide(const Op* op) {
    for (const Block* nested : op->blocks) usedInEveryRun.insert(nested->yields.begin(), nested->yields.end());
    if (op->is(Kind::Call)) usedInEveryRun.insert(op->callee->body->yields.begin(), op->callee->body->yields.end());
    if (!outside.isReplayed(op) || !outside.runsOnce(op))
      usedInEveryRun.insert(op->operands.begin(), op->operands.end());
    if (!outside.isReplayed(op)) return;
    Decision& decision = decisions[op];
    decision.runsOnce = outside.runsOnce(op);
    decision.journalsRule = op->has(Flag::CustomRule) && !op->has(Flag::Repeatable);
    decision.recallsResult = decision.runsOnce || comparesAddressesOfTwoRuns(op);
    for (unsigned k = 0; k < op->operands.size() && !decision.runsOnce; ++k)
      if (recallsOperand(op, k)) decision.recalledOperands.push_back(k);
  }

  Value* isFirstRun() { return askRuntime(b, "is_first_run(tape)", {}, Type(Scalar::Bool))->set(Flag::Pure)->result(); }

  Op* recall(const llvm::Twine& function, llvm::StringRef arguments, llvm::ArrayRef<Value*> operands) {
    return askRuntime(b, function + "(tape, " + llvm::Twine(++streams) + ", " + arguments + ")", operands,
                      operands[0]->type)
        ->set(Flag::Recalls);
  }

  // The lowest offset that a product reads of a factor, and how many bytes it spans.
  std::array<Value*, 2> extentOfFactor(const Op* contract, unsigned position) {
    Value *zero = b.zero(Scalar::I64), *low = zero, *high = zero;
    for (const unsigned k : {0, 1}) {
      Value* last = b.sub(b.cast(contract->operands[k], Scalar::I64), b.integer(Scalar::I64, 1));
      Value* reach = b.mul(last, contract->operands[position + 1 + k]);
      Value* goesDown = b.binary(Kind::Lt, reach, zero);
      low = b.add(low, b.select(goesDown, reach, zero));
      high = b.add(high, b.select(goesDown, zero, reach));
    }
    Value* size = b.integer(Scalar::I64, contract->imm);
    Value* bytes = b.cast(b.add(b.mul(b.sub(high, low), size), size), Scalar::U64);
    return {b.mul(low, size),
            b.select(b.isPositive(b.mul(contract->operands[0], contract->operands[1])), bytes, b.size(0))};
  }

  Value* recallOperand(const Op* op, unsigned k) {
    Value* pointer = op->operands[k];
    // An object that was not made again must not be destroyed.
    if (op->is(Kind::Guard)) return b.select(isFirstRun(), pointer, b.zero(Scalar::Ptr));
    if (!op->is(Kind::Load) && !op->is(Kind::Contract))
      return recall("recall_object<" + (op->is(Kind::Elements) ? storageType : op->types[k]) + ">", "$0", pointer)
          ->result();
    auto [first, bytes] =
        op->is(Kind::Load) ? std::array{b.zero(Scalar::I64), b.size(op->accessType().size())} : extentOfFactor(op, k);
    if (op->is(Kind::Load) && op->mask()) bytes = b.select(op->mask(), bytes, b.size(0));
    if (op->has(Flag::Nullable)) bytes = b.select(b.binary(Kind::Eq, pointer, b.zero(Scalar::Ptr)), b.size(0), bytes);
    return recall("recall", "$0, $1, $2", {pointer, first, bytes})->result();
  }

  // Gives `op` a new result, so that the old one can stand for something else.
  Value* renewResult(Op* op) {
    const Value* old = op->results.pop_back_val();
    return b.module.addResult(op, old->type, old->name);
  }

  void rewrite(Block* block) {
    b.rewrite(block, [&](Op* op) {
      for (Block* nested : op->blocks) rewrite(nested);
      const Decision decision = decisions.lookup(op);
      for (const unsigned k : decision.recalledOperands) op->operands[k] = recallOperand(op, k);
      if (decision.journalsRule) {
        const auto [rule, rest] = op->text.split("<0, ");
        op->set(Flag::Journaled)->text = b.module.keep((rule + "<" + llvm::Twine(++streams) + ", " + rest).str());
      }
      Op* branch = decision.runsOnce ? b.createIf(isFirstRun()) : nullptr;
      (branch ? branch->body() : block)->append(op->set(Flag::Once, decision.runsOnce));
      if (!decision.recallsResult || op->results.empty()) return;

      Value *old = op->result(), *result = renewResult(op);
      if (branch) {
        branch->blocks[0]->yields = {result};
        branch->blocks[1]->yields = {b.zero(result->type)};
        result = b.module.addResult(branch, result->type);
      }
      old->replacement = usedInEveryRun.contains(old) ? recall("recall_scalar", "$0", result)->result() : result;
    });
  }

  Builder b;
  const PointsTo& pointsTo;
  const Outside& outside;
  llvm::DenseMap<const Op*, Decision> decisions;
  llvm::DenseSet<const Value*> usedInEveryRun;
  unsigned streams = 0; // the runtime keeps stream 0 for itself
};

} // namespace

std::vector<std::pair<const Op*, Op*>> markedLoops(llvm::ArrayRef<Function*> functions) {
  llvm::MapVector<const Op*, Op*> markers;
  for (const Function* function : functions)
    walk(function->body, [&](Op* op) {
      if (const Op* loop = op->is(Kind::Checkpoint) ? loopOf(op) : nullptr) markers.try_emplace(loop, op);
    });
  const auto found = markers.takeVector();
  return {found.begin(), found.end()};
}

void recordEffects(Module& module, Function* entry, ReverseOptions options, Diagnostics& diagnostics) {
  if (markedLoops(reachableFrom(entry)).empty()) return;
  const PointsTo pointsTo(entry);
  const Activity activity(pointsTo);
  // What stops a loop even while the caller's data is there is an error.
  for (bool mayReadData = true;; mayReadData = false) {
    const auto marked = markedLoops(pointsTo.functions());
    Reloading reloading(pointsTo, mayReadData);
    const StagePlanner stages(pointsTo, activity, reloading, options.fuse);
    const Outside outside(pointsTo, reloading, llvm::to_vector(llvm::make_first_range(marked)));
    bool isClear = true;
    for (const auto& [loop, marker] : marked) {
      const ReplayObstacle obstacle = ObstacleFinder(pointsTo, activity, outside).in(loop);
      if (!obstacle.op) continue;
      isClear = false;
      Diagnostic& diagnostic =
          mayReadData ? diagnostics.error(marker->location, "this loop cannot be run again in the reverse pass")
                      : diagnostics.warning(marker->location, "the vjp function saves every step of this loop, because "
                                                              "its pullback may outlive the caller's data");
      diagnostic.notes.push_back({obstacle.op->location, obstacle.reason.str()});
      std::erase(marker->parent->ops, marker);
    }
    if (!isClear && mayReadData) return;
    if (isClear && mayReadData == options.mayReadData) return EffectRecorder(module, pointsTo, outside).run();
  }
}

} // namespace sgc
