// Replaces OpenMP's constructs with loops that give what the team would. Most regions do the same for any number of
// threads, so one thread runs them, and their shared loops stay marked as parallel. The others are spread.
#include "Analysis/Sums.h"
#include "Transforms/Passes.h"
#include "Transforms/Teams/SpreadTeam.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {
namespace {

Loop* parallelLoopAround(const Op* op) {
  for (Op* outer = op->parent->parent; outer; outer = outer->parent->parent)
    if (Loop* loop = outer->as<Loop>(); loop && loop->parallel != Parallel::no) return loop;
  return nullptr;
}

// Whether just one thread runs it.
bool isSharedWork(const Op* op) {
  const Op* outer = op->parent->parent;
  if (!outer) return false;
  const If* branch = outer->as<If>();
  return (branch && branch->condition()->definedBy<IsMine>() && op->parent == branch->body()) || isSharedWork(outer);
}

// What a thread has that depends on which pieces fell to it.
llvm::DenseSet<const Value*> findOwnValues(const Block* region) {
  llvm::DenseSet<const Value*> own;
  const auto isOwn = [&](const Value* value) { return own.contains(value); };
  for (std::size_t known = -1; std::exchange(known, own.size()) != known;)
    walk(region, [&](const Op* op) {
      op->forEachTransfer([&](const Value* from, const Value* to) {
        if (isOwn(from)) own.insert(to);
      });
      const bool takesOwn =
          op->is<BlockOp>() ? isOwn(op->as<BlockOp>()->decision()) : llvm::any_of(op->operands, isOwn);
      if (takesOwn || op->is<IsMine>()) own.insert(op->results.begin(), op->results.end());
    });
  return own;
}

// That is so if all that has an effect is shared work, and a thread keeps nothing of its pieces but a reduction's sums.
bool isSameForAnyTeam(const Block* region) {
  const llvm::DenseSet<const Value*> own = findOwnValues(region);
  const auto isOwn = [&](const Value* value) { return own.contains(value); };
  bool isInReduction = false;
  return !anyOp(region, [&](const Op* op) {
    if (op->is<BeginExclusive, EndExclusive>())
      isInReduction = op->is<BeginExclusive>() && op->as<BeginExclusive>()->endsReduction;
    if (op->is<TeamOp>() || isOnWayToThrow(op) || isInReduction) return op->is<AskTeam>();
    if (const Loop* loop = op->as<Loop>(); loop && loop->parallel != Parallel::no)
      return llvm::any_of(llvm::seq(loop->carriedCount()),
                          [&](unsigned k) { return isOwn(loop->carried(k)) && !isOnlyAddedTo(loop, k); });
    const bool hasEffect = !op->isPure() && op->effect() != Effect::Read && op->effect() != Effect::Nested;
    if (hasEffect && !op->is<RequireData, Checkpoint>() && !isSharedWork(op)) return true;
    if (parallelLoopAround(op)) return false;
    if (const If* branch = op->as<If>(); branch && branch->condition()->definedBy<IsMine>())
      return !op->results.empty();
    return llvm::any_of(op->operands, isOwn) ||
           llvm::any_of(op->blocks, [&](const Block* block) { return llvm::any_of(block->yields, isOwn); });
  });
}

// What has an effect within a lock says so from now on, since the lock is about to go.
void markLockedWrites(Builder& b, Block* region) {
  int locks = 0;
  llvm::DenseSet<const Op*> others;
  walk(region, [&](Op* op) {
    locks += op->is<BeginExclusive>() ? 1 : op->is<EndExclusive>() ? -1 : 0;
    if (locks == 0) return;
    if (ScalarWrite* write = op->as<ScalarWrite>()) write->locked = true;
    else if (op->is<ExternalOp, Call, MatrixOp, Contract>() && !isOnWayToThrow(op)) others.insert(op);
  });
  b.rewriteAll(region, [&](Op* op) {
    if (others.contains(op)) b.create<NeedsLock>({});
    b.block->append(op);
  });
}

void refuseHiddenConstructs(const Block* region, Diagnostics& diagnostics) {
  const auto usesTeam = [](const Op* op) { return traitsOf(op).usesTeam; };
  walk(region, [&](const Op* op) {
    const Call* call = op->as<Call>();
    if (usesTeam(op) || (call && anyReachableOp(call->callee, usesTeam)))
      diagnostics.error(op->location, "cannot differentiate a parallel region in which this depends on its thread in a "
                                      "way that the tool cannot follow; use omp_get_thread_num and local variables");
    else if (call && anyReachableOp(call->callee, [](const Op* each) { return each->is<TeamOp>(); }))
      diagnostics.error(op->location, "cannot differentiate a recursive function that uses OpenMP within a parallel "
                                      "region; write a loop, or pass it what it needs");
  });
}

// Native code would see a team of one. Within shared work that does no harm, unless the rest sees the real team.
void refuseUnseenCode(const Block* region, Diagnostics& diagnostics) {
  const bool asksTeam = containsOp<AskTeam>(region);
  const auto mayUseTeam = [](const Op* op) { return traitsOf(op).mayUseTeam && !isOnWayToThrow(op); };
  walk(region, [&](const Op* op) {
    const Call* call = op->as<Call>();
    if ((asksTeam || !isSharedWork(op)) && (mayUseTeam(op) || (call && anyReachableOp(call->callee, mayUseTeam))))
      diagnostics.error(op->location,
                        "cannot tell whether this call in a parallel region depends on its thread; call a "
                        "function whose source the tool is offered, or move the call out of the region");
  });
}

// Threads run in turn, so the one that it waits for might never start.
void refuseSpinning(const Block* region, Diagnostics& diagnostics) {
  walk(region, [&](const Op* loop) {
    if (!loop->is<While>() || !containsOp<BeginExclusive>(loop->body()) || containsOp<Barrier, IsMine>(loop->body()))
      return;
    int locks = 0;
    bool changesShared = false;
    walk(loop->body(), [&](const Op* op) {
      locks += op->is<BeginExclusive>() ? 1 : op->is<EndExclusive>() ? -1 : 0;
      changesShared |= locks > 0 && !op->is<TeamOp>() && !op->writtenPointers().empty();
    });
    if (!changesShared)
      diagnostics.error(loop->location, "cannot differentiate a loop that waits for another thread; use a barrier");
  });
}

class TeamOpener {
public:
  TeamOpener(Module& module, const Function& function, Diagnostics& diagnostics)
      : b(module, nullptr), aliasing(function), diagnostics(diagnostics) {}

  void openWithin(Block* block, bool isNested) {
    const std::vector<Op*> ops = std::exchange(block->ops, {});
    b.within(block, [&] {
      for (auto op = ops.begin(); op != ops.end(); ++op) {
        if (const BeginTeam* begin = (*op)->as<BeginTeam>()) {
          Block* region = b.module.addBlock(nullptr);
          for (int depth = 1; op + 1 != ops.end() && (depth += nestingOfTeams(*++op)) > 0;) region->append(*op);
          openWithin(region, true);
          isNested ? openNested(begin, region) : open(begin, region);
          b.block->take(b.block->ops.end(), *region);
          continue;
        }
        for (Block* nested : (*op)->blocks) openWithin(nested, isNested);
        b.block->append(*op);
      }
    });
  }

  // Outside all regions, a construct has a team of one.
  void settleOrphans(Block* body) {
    walk(body, [&](Op* op) {
      if (op->is<BeginExclusive>() && enclosingStage(op->parent))
        diagnostics.error(op->location, "cannot differentiate an OpenMP lock in a body; return the value, or use "
                                        "sg::accumulate");
      if (Loop* loop = op->is<IsMine>() ? parallelLoopAround(op) : nullptr) loop->parallel = Parallel::no;
    });
    giveAllToOneThread(body);
  }

private:
  void open(const BeginTeam* begin, Block* region) {
    refuseHiddenConstructs(region, diagnostics);
    refuseUnseenCode(region, diagnostics);
    refuseSpinning(region, diagnostics);
    const bool needsOneThread = isSameForAnyTeam(region);
    markLockedWrites(b, region);
    b.location = begin->location;
    if (needsOneThread) return limitThreads(region, begin->requested()), giveAllToOneThread(region);
    Value* size = callRuntime(b, RuntimeFunction::size_of_new_team, begin->requested())->result();
    size->name = "threads";
    spreadTeam(b, region, size, aliasing);
  }

  // OpenMP gives it one thread, unless it is told otherwise. Its locks still hold against the outer team.
  void openNested(const BeginTeam* begin, Block* region) {
    if (begin->requested()->integer().value_or(2) > 1 && !isSameForAnyTeam(region))
      diagnostics.error(begin->location,
                        "cannot differentiate a nested region that asks for threads of its own and depends "
                        "on their number; use one region");
    b.rewriteAll(region, [&](Op* op) {
      if (Loop* loop = op->as<Loop>()) loop->parallel = Parallel::no;
      const AskTeam* ask = op->as<AskTeam>();
      if (ask && ask->question != Question::in_parallel)
        op->result()->replacement = b.integer(op->result()->type, ask->question == Question::get_num_threads ? 1 : 0);
      else if (op->is<IsMine>()) op->result()->replacement = b.boolean(true);
      else if (!op->is<Barrier>()) b.block->append(op);
    });
  }

  void limitThreads(Block* region, Value* most) {
    if (most->integer() == 0) return;
    b.rewriteAll(region, [&](Op* op) {
      if (For* loop = op->as<For>(); loop && loop->parallel != Parallel::no)
        loop->count() = b.compute<LimitThreads>({loop->count(), most}, Scalar::U64);
      else if (While* uncounted = op->as<While>()) uncounted->parallel = Parallel::no;
      b.block->append(op);
    });
  }

  void giveAllToOneThread(Block* block) {
    b.rewriteAll(block, [&](Op* op) {
      if (op->is<IsMine>()) op->result()->replacement = b.boolean(true);
      else if (!op->is<MeetingOp>()) b.block->append(op);
    });
  }

  Builder b;
  const Aliasing aliasing;
  Diagnostics& diagnostics;
};

} // namespace

bool openTeams(Module& module, Function& function, Diagnostics& diagnostics) {
  if (!containsOp<TeamOp>(function.body)) return false;
  TeamOpener opener(module, function, diagnostics);
  opener.openWithin(function.body, false);
  opener.settleOrphans(function.body);
  return true;
}

} // namespace sgc
