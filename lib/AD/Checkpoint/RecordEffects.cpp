#include "AD/Checkpoint/RecordEffects.h"

#include "AD/Checkpoint/UnrestorableMemory.h"
#include "AD/StagePlanner.h"
#include "Analysis/LoopMemory.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

constexpr llvm::StringRef storageType = "Storage";

const Op* loopOf(const Checkpoint* marker) {
  for (const Block* block = marker->parent; block->parent; block = block->outer())
    if (repeats(block->parent))
      return block->parent->is<Loop>() && !isInside(marker->budget(), block->parent) ? block->parent : nullptr;
  return nullptr;
}

struct ReplayObstacle {
  const Op* op = nullptr;
  llvm::StringRef reason = {};
};

class ObstacleFinder {
public:
  ObstacleFinder(const PointsTo& pointsTo, const Activity& activity, const UnrestorableMemory& unrestorable)
      : pointsTo(pointsTo), activity(activity), unrestorable(unrestorable) {}

  ReplayObstacle in(const Op* loop) const {
    const LoopMemory memory(pointsTo, loop);
    if (const Op* nested =
            memory.survivingNestedContainer([&](const Object* each) { return activity.hasShadow(each); }))
      return {nested, "the elements of this sharded state are of a class that owns memory; use numbers, standard "
                      "containers and plain structs of those"};
    ReplayObstacle found;
    memory.contents().forEachOp([&](const Op* op) {
      if (const llvm::StringRef reason = unrestorable.isReplayed(op) ? against(op) : ""; !found.op && !reason.empty())
        found = {op, reason};
    });
    return found;
  }

private:
  bool losesDerivative(const Op* op, const Access& access) const {
    const bool movesShadow = access.scalar && activity.hasShadow(access.scalar);
    if (access.mode == Access::Read) return movesShadow && unrestorable.holds(op, access.pointer, access.type.size());
    return (movesShadow || activity.at(access.pointer) ||
            (access.mode == Access::Free && activity.hasShadow(access.pointer))) &&
           unrestorable.runsOnce(op);
  }

  llvm::StringRef against(const Op* op) const {
    if (const Primitive* primitive = op->as<Primitive>())
      for (const HandedArgument& argument : primitive->handed())
        if (!argument.isRuntimeValue && unrestorable.isHanded(op, argument))
          return "an argument of this call may be gone or changed by then; copy it to a local variable before the loop";
    if ((op->is<Adopt>() && unrestorable.of(op->as<Adopt>()->data())) ||
        (op->is<Stage>() && unrestorable.holds(op, op->as<Stage>()->placement(), 1)))
      return "this container goes to a variable that code with effects also changes; give each its own variable";
    return llvm::any_of(op->effects().accesses, [&](const Access& access) { return losesDerivative(op, access); })
               ? "this uses values with derivatives that a checkpoint cannot restore; copy them to a local variable "
                 "just before the loop"
               : "";
  }

  const PointsTo& pointsTo;
  const Activity& activity;
  const UnrestorableMemory& unrestorable;
};

class EffectRecorder {
public:
  EffectRecorder(Module& module, const PointsTo& pointsTo, const UnrestorableMemory& unrestorable)
      : b(module, nullptr), pointsTo(pointsTo), unrestorable(unrestorable) {}

  // The analyses cannot follow the changes, so all is decided first.
  void run() {
    pointsTo.forEachOp([&](const Op* op) { decide(op); });
    for (const Function* function : pointsTo.functions()) b.rewriteAll(function->body, [&](Op* op) { rewrite(op); });
  }

private:
  struct Decision {
    bool runsOnce = false, recallsResult = false, hasStream = false, receivesOnce = false;
    llvm::SmallVector<unsigned, 2> recalledOperands = {};
  };

  // A local has another address when its step runs again, unlike a pointer to it that the journal holds.
  bool comparesAddressesOfTwoRuns(const Op* op) const {
    if (!comparesAddresses(op)) return false;
    const auto isLocal = [&](Place place) { return endsWithBlock(place.object->site); };
    return llvm::any_of(op->operands, [&](const Value* x) { return unrestorable.of(x); }) &&
           llvm::any_of(op->operands, [&](const Value* x) { return llvm::any_of(pointsTo.of(x), isLocal); });
  }

  bool recallsOperand(const Op* op, unsigned k) const {
    Value* operand = op->operands[k];
    if (const auto read = op->readThrough(k)) return unrestorable.holds(op, operand, read->type.size());
    if (const Elements* elements = op->as<Elements>())
      return operand == elements->storage() && unrestorable.holds(op, operand, 1);
    if (const Guard* guard = op->as<Guard>()) return k == 0 && unrestorable.holds(op, operand, guard->size);
    return op->is<ExternalOp>() && unrestorable.isHanded(op, op->as<ExternalOp>()->handed(k));
  }

  void decide(const Op* op) {
    for (const Block* nested : op->blocks) usedInEveryRun.insert(nested->yields.begin(), nested->yields.end());
    if (op->is<Call>())
      usedInEveryRun.insert(op->referencedFunction()->body->yields.begin(),
                            op->referencedFunction()->body->yields.end());
    if (!unrestorable.isReplayed(op) || !unrestorable.runsOnce(op) || op->is<Message>())
      usedInEveryRun.insert(op->operands.begin(), op->operands.end());
    if (!unrestorable.isReplayed(op)) return;
    Decision& decision = decisions[op];
    // It repeats itself from its own records, and must be there for the reverse sweep.
    if (op->is<Message>()) {
      decision = {.hasStream = true, .receivesOnce = unrestorable.runsOnce(op)};
      return;
    }
    decision.runsOnce = unrestorable.runsOnce(op);
    decision.hasStream = op->is<CustomRule>() && !op->as<CustomRule>()->repeatable;
    decision.recallsResult = decision.runsOnce || comparesAddressesOfTwoRuns(op);
    for (unsigned k = 0; k < op->operands.size() && !decision.runsOnce; ++k)
      if (recallsOperand(op, k)) decision.recalledOperands.push_back(k);
  }

  Value* isFirstRun() { return callRuntime(b, RuntimeFunction::is_first_run)->result(); }

  RuntimeCall* recall(RuntimeFunction function, Value* value, llvm::ArrayRef<Value*> extent = {}) {
    Values operands{b.size(++streams), value};
    llvm::append_range(operands, extent);
    return callRuntime(b, function, operands, value->type);
  }

  // Where the bytes that it reads start, and how many there are.
  std::array<Value*, 2> extentOf(const Op* op, const Access& read) {
    const std::int64_t size = read.type.size();
    if (const std::optional<MatrixRef>& x = read.matrix) {
      const auto [first, count] = spanOf(b, *x);
      Value* bytes = b.mul(b.cast(count, Scalar::U64), b.size(size));
      return {b.mul(first, b.integer(Scalar::I64, size)),
              b.select(b.isPositive(b.mul(x->rows, x->columns)), bytes, b.size(0))};
    }
    Value* bytes = b.size(size);
    if (const Load* load = op->as<Load>(); load && load->mask()) bytes = b.select(load->mask(), bytes, b.size(0));
    if (isNullable(op)) bytes = b.select(b.eq(read.pointer, b.zero(Scalar::Ptr)), b.size(0), bytes);
    return {b.zero(Scalar::I64), bytes};
  }

  Value* recallOperand(const Op* op, unsigned k) {
    Value* pointer = op->operands[k];
    // An object that was not made again must not be destroyed.
    if (op->is<Guard>()) return b.select(isFirstRun(), pointer, b.zero(Scalar::Ptr));
    if (const auto read = op->readThrough(k))
      return recall(RuntimeFunction::recall, pointer, extentOf(op, *read))->result();
    RuntimeCall* call = recall(RuntimeFunction::recall_object, pointer);
    call->type = op->is<Elements>() ? storageType : op->as<ExternalOp>()->arguments[k].type;
    return call->result();
  }

  // Gives `op` a new result, so that the old one can stand for something else.
  Value* renewResult(Op* op) {
    const Value* old = op->results.pop_back_val();
    return b.module.addResult(op, old->type, old->name);
  }

  void rewrite(Op* op) {
    const Decision decision = decisions.lookup(op);
    for (const unsigned k : decision.recalledOperands) op->operands[k] = recallOperand(op, k);
    if (decision.hasStream) (op->is<Message>() ? op->as<Message>()->stream : op->as<CustomRule>()->stream) = ++streams;
    if (decision.receivesOnce) op->operands[1] = b.select(isFirstRun(), op->operands[1], b.zero(Scalar::Ptr));
    If* branch = decision.runsOnce ? b.createIf(isFirstRun()) : nullptr;
    (branch ? branch->body() : b.block)->append(op);
    if (!decision.recallsResult || op->results.empty()) return;
    Value *old = op->result(), *result = renewResult(op);
    if (branch) {
      branch->blocks[0]->yields = {result};
      branch->blocks[1]->yields = {b.zero(result->type)};
      result = b.module.addResult(branch, result->type);
    }
    old->replacement = usedInEveryRun.contains(old) ? recall(RuntimeFunction::recall_scalar, result)->result() : result;
  }

  Builder b;
  const PointsTo& pointsTo;
  const UnrestorableMemory& unrestorable;
  llvm::DenseMap<const Op*, Decision> decisions;
  llvm::DenseSet<const Value*> usedInEveryRun;
  unsigned streams = 0; // the runtime keeps stream 0 for itself
};

// The first op of a loop that changes the result of a body around it, or reads a part that changes later.
const Op* useOfChangingResult(const PointsTo& pointsTo, const Reloading& reloading, const Op* loop) {
  const BodyContents contents(loop);
  llvm::DenseSet<const Object*> results;
  pointsTo.forEach<Stage>([&](const Stage* stage) {
    const BodyContents body(stage);
    if (!body.anyOp([&](const Op* op) { return op == loop; })) return;
    body.forEachOp([&](const Op* op) {
      for (const Value* pointer : op->writtenPointers())
        for (const Place place : pointsTo.of(pointer))
          if (place.object->isAdopted()) results.insert(place.object);
    });
  });
  const Op* found = nullptr;
  contents.forEachOp([&](const Op* op) {
    const auto check = [&](const Value* pointer, bool writes) {
      for (const Place place : pointsTo.of(pointer))
        if (!found && place.object->isAdopted() && !contents.makes(place.object) &&
            (writes || (results.contains(place.object) && !reloading.isUnchanged(op, place, loop))))
          found = op;
    };
    for (const Value* pointer : op->writtenPointers()) check(pointer, true);
    for (const Value* pointer : op->is<ExternalOp>() ? op->operands : op->readPointers()) check(pointer, false);
  });
  return found;
}

// A container's elements are in no state, and may be gone by the reverse sweep.
void unmarkLoopsOnResults(const PointsTo& pointsTo, Diagnostics& diagnostics) {
  const Reloading reloading(pointsTo, true);
  for (const auto& [loop, marker] : markedLoops(pointsTo.functions())) {
    const Op* use = useOfChangingResult(pointsTo, reloading, loop);
    if (!use) continue;
    diagnostics
        .warning(marker->location, "every step of this loop is saved, because it works on the result of a body; to "
                                   "checkpoint it, work on a local and give a copy, as in `return State(state);`")
        .notes.push_back({use->location, "the result is used here"});
    std::erase(marker->parent->ops, marker);
  }
}

} // namespace

std::vector<std::pair<const Op*, Checkpoint*>> markedLoops(llvm::ArrayRef<Function*> functions) {
  llvm::MapVector<const Op*, Checkpoint*> markers;
  for (const Function* function : functions)
    walkEach<Checkpoint>(function->body, [&](Checkpoint* op) {
      if (const Op* loop = loopOf(op)) markers.try_emplace(loop, op);
    });
  const auto found = markers.takeVector();
  return {found.begin(), found.end()};
}

bool runsOnlyOnce(const Op* op) {
  const If* branch = op->parent->parent ? op->parent->parent->as<If>() : nullptr;
  return branch && isCallOf(branch->condition()->op, {RuntimeFunction::is_first_run});
}

void recordEffects(Module& module, Function* entry, ReverseOptions options, Diagnostics& diagnostics) {
  if (markedLoops(reachableFrom(entry)).empty()) return;
  const PointsTo pointsTo(entry);
  unmarkLoopsOnResults(pointsTo, diagnostics);
  const Activity activity(pointsTo);
  // What stops a loop even while the caller's data is there is an error.
  for (bool mayReadData = true;; mayReadData = false) {
    const auto marked = markedLoops(pointsTo.functions());
    Reloading reloading(pointsTo, mayReadData);
    const StagePlanner stages(module, pointsTo, activity, reloading, options.fuse);
    const UnrestorableMemory unrestorable(pointsTo, reloading, llvm::to_vector(llvm::make_first_range(marked)));
    bool isClear = true;
    for (const auto& [loop, marker] : marked) {
      const ReplayObstacle obstacle = ObstacleFinder(pointsTo, activity, unrestorable).in(loop);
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
    if (isClear && mayReadData == options.mayReadData) return EffectRecorder(module, pointsTo, unrestorable).run();
  }
}

} // namespace sgc
