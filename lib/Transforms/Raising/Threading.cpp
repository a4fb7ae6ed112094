#include "Transforms/Raising/Threading.h"

#include "Analysis/BodyContents.h"
#include "Analysis/Estimator.h"
#include "Analysis/Footprint.h"
#include "Analysis/Sums.h"
#include "Transforms/Loops/LoopCost.h"

namespace sgc {
namespace {

// The load of `*p = *p + x` on integers. On reals that is an `accumulate` already.
const Load* countReadBy(const Op* write) {
  const Store* store = write->as<Store>();
  const Add* sum = store && !store->mask() && store->type().isInteger() ? store->value()->definedBy<Add>() : nullptr;
  const Load* old = sum ? sum->left()->definedBy<Load>() : nullptr;
  return old && old->address() == store->address() && old->parent == store->parent ? old : nullptr;
}

class ThreadingChecker {
public:
  ThreadingChecker(const PointsTo& wholeCall, const For* loop) : wholeCall(wholeCall), loop(loop), contents(loop) {}

  Threading run() {
    for (unsigned k = 0; k < loop->carriedCount(); ++k)
      if (!isOnlyAddedTo(loop, k)) return {loop, "under a lock, it does more to a variable than add reals to it"};
    if (endsInThrow(loop->body())) return {loop, "it always throws"};
    contents.forEachOp([&](const Op* op) { visit(op); });
    forEachUse(loop->body(), [&](Value*& use, Block*) { ++uses[use]; });
    for (const auto& [cell, all] : shared)
      if (llvm::any_of(all, [&](const Use& use) { return mayNeedLock(use); })) checkContested(all);
    return found;
  }

private:
  using Use = std::pair<const Op*, Access>;

  void refuse(const Op* op, llvm::StringRef reason) {
    if (!found.obstacle) found = {op, reason};
  }

  void visit(const Op* op) {
    if (op->is<Stage, Message, Checkpoint, Adopt, Elements>() || op->effects().isCollective || usesLongDouble(op))
      return refuse(op, "this must run on the rank's main thread");
    if (op->is<NeedsLock>()) return refuse(op, "this is within a lock");
    mayTakeLocks |= op->is<NativeCall>() && !traitsOf(op).isDeterministic() && !isOnWayToThrow(op);
    for (const Access& access : op->effects().accesses)
      for (const Place place : wholeCall.of(access.pointer)) {
        if (contents.makes(place.object)) continue;
        if (access.mode == Access::Free || (access.modifies() && (access.type.isPointer() || access.isUntyped)))
          return refuse(op, "this changes which memory a variable from outside the loop has");
        shared[PointsTo::cellAt(place)].emplace_back(op, access);
      }
  }

  // Native code may take a lock that lowered code relies on.
  bool mayNeedLock(const Use& use) const {
    const ScalarWrite* write = use.first->as<ScalarWrite>();
    return use.second.modifies() && (mayTakeLocks || (write && write->locked));
  }

  bool isPartOfAddition(const Op* op, llvm::ArrayRef<Use> all) const {
    if (!isInside(op->parent, loop)) return false;
    if (!op->is<Load>()) return termAddedBy(op) != nullptr;
    return uses.lookup(op->result()) == 1 && llvm::any_of(all, [&](const Use& use) {
             return countReadBy(use.first) == op && uses.lookup(use.first->as<Store>()->value()) == 1;
           });
  }

  bool areApart(llvm::ArrayRef<Use> all) const {
    constexpr std::size_t mostUses = 64; // which are compared in pairs
    const auto mayMeet = [&](const Use& x, const Use& y) {
      return (x.second.modifies() || y.second.modifies()) &&
             mayMeetInLaterIteration({x.first, x.second}, {y.first, y.second}, loop);
    };
    return all.size() <= mostUses && llvm::all_of(all, [&](const Use& x) {
             return isInside(x.first->parent, loop) && llvm::none_of(all, [&](const Use& y) { return mayMeet(x, y); });
           });
  }

  void checkContested(llvm::ArrayRef<Use> all) {
    if (areApart(all)) return;
    for (const auto& [op, access] : all)
      if (!isPartOfAddition(op, all)) return refuse(op, "other iterations may change this, and not only by adding");
      else if (access.modifies()) found.sharedAdditions.insert(op);
  }

  const PointsTo& wholeCall;
  const For* loop;
  const BodyContents contents;
  llvm::MapVector<const Cell*, llvm::SmallVector<Use, 2>> shared;
  llvm::DenseMap<const Value*, unsigned> uses;
  bool mayTakeLocks = false;
  Threading found;
};

} // namespace

Threading findThreading(const PointsTo& wholeCall, const For* loop) { return ThreadingChecker(wholeCall, loop).run(); }

Value* termAddedBy(const Op* write) {
  if (const Accumulate* addition = write->as<Accumulate>())
    return addition->mask() || !addition->isPlain() ? nullptr : addition->value();
  return countReadBy(write) ? write->as<Store>()->value()->definedBy<Add>()->right() : nullptr;
}

// Work that cannot be foreseen is taken to be worth the threads that the program asks for.
Value* buildShares(Builder& b, const For* loop, bool isEager) {
  constexpr double costOfCall = 500, plenty = 1e12;
  const LimitThreads* limit = loop->count()->definedBy<LimitThreads>();
  Precomputer before(b, [&](Value* value) { return precedes(value, loop) ? value : nullptr; });
  Estimator estimate(before);
  Value* work = estimate.total(loop, [&](const Op* op) {
    return estimate.number(op->is<Call, NativeCall, CustomRule, MatrixOp>() ? costOfCall : costOf(op));
  });
  if (isEager || estimate.hasGuessed) work = estimate.number(plenty);
  return callRuntime(b, RuntimeFunction::count_shares, {work, limit ? limit->most() : b.size(0)})->result();
}

} // namespace sgc
