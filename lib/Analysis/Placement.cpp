#include "Analysis/Placement.h"

#include "Analysis/Activity.h"
#include "Analysis/Flow.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

bool isCollective(const Op* op) { return op->effects().isCollective; }

bool containsCall(const Function* entry, RuntimeFunction function) {
  return llvm::any_of(entry->body->ops, [&](const Op* op) { return isCallOf(op, {function}); });
}

bool anyVaries(const PointsTo& pointsTo) {
  bool varies = false;
  pointsTo.forEachOp([&](const Op* op) { varies |= op->effects().varies; });
  return varies;
}

const Op* firstOf(std::initializer_list<const Op*> causes) {
  const auto* found = llvm::find_if(causes, std::identity());
  return found == causes.end() ? nullptr : *found;
}

// What an operation makes is replicated or sharded, whatever its body read. But the reverse sweep sums the cotangent of
// a captured value over the ranks, which is right only if that value is the same on all of them, or is data.
enum class Operations : std::uint8_t { HideVariance, PassVarianceOn };

// Which values may differ between ranks, by their data or by the control flow that made them.
class Variance : public Flow {
public:
  Variance(const PointsTo& pointsTo, Operations operations)
      : Flow(pointsTo), hides(operations == Operations::HideVariance) {
    solve();
  }

  bool reachesDerivativeOutsideBodies(const Activity& activity) const {
    const auto isVaryingDerivative = [&](const Value* value) {
      return of(value) && (value->type.isPointer() ? activity.hasShadow(value) : activity.isActive(value));
    };
    bool found = false;
    pointsTo.forEachOp([&](const Op* op) {
      if (enclosingStage(op->parent)) return;
      const auto writesVaryingDerivative = [&](const Access& access) {
        return access.modifies() &&
               (access.scalar ? activity.isActive(access.scalar) : activity.at(access.pointer) != nullptr) &&
               (of(access.pointer) || control(op->parent));
      };
      found |= llvm::any_of(op->results, isVaryingDerivative) ||
               llvm::any_of(op->effects().accesses, writesVaryingDerivative) ||
               (op->is<Primitive>() && !isCollective(op) && !op->is<Deliver>() && of(op->result()));
    });
    return found;
  }

  void check(Diagnostics& diagnostics) const {
    // Messages may make a result the same on all ranks, which only the run can check.
    const bool checksResult = !containsCall(pointsTo.functions().front(), RuntimeFunction::track_messages);
    pointsTo.forEachOp([&](const Op* op) {
      if (const Op* cause = op->is<Deliver>() && checksResult ? withinReplicated(op->as<Deliver>()) : nullptr)
        diagnostics.error(
            cause->location,
            "this value differs between ranks, but reaches the result; use a distributed operation, such as sg::sum");
      if (const Op* cause = op->is<Stage>() && isCollective(op) && !enclosingStage(op->parent) && !control(op->parent)
                                ? decision(op)
                                : nullptr)
        diagnostics
            .error(op->location, "the size of this distributed operation differs between ranks; use sg::from_local for "
                                 "each rank's own part")
            .notes.push_back({cause->location, "it differs because of this"});
      if (const Op* cause = isCollective(op) && !enclosingStage(op->parent) ? control(op->parent) : nullptr)
        diagnostics
            .error(op->location,
                   "only some ranks would run this distributed operation; make the condition the same on every rank")
            .notes.push_back({cause->location, "the condition differs between ranks because of this"});
    });
  }

  bool differs(const Op* op) const {
    return control(op->blocks.empty() ? op->parent : op->body()) || (op->is<Allocation>() && ofAny(op->operands));
  }

private:
  const Op* decision(const Op* op) const { return of(op->as<BlockOp>()->decision()); }

  const Op* control(const Block* block) const {
    for (; block->parent; block = block->outer())
      if (const Op* cause = decision(block->parent)) return cause;
    return callers.lookup(block);
  }

  // What a body fills or allocates outlives it only as part of a sharded value.
  static bool isSharded(const Object& object) {
    return object.site && (object.isFilledByStage() || enclosingStage(object.site->parent));
  }

  const Op* withinReplicated(const Primitive* primitive) const {
    const Op* cause = nullptr;
    for (const HandedArgument& argument : primitive->handed())
      if (argument.bytes != 0)
        pointsTo.forEachReachable(argument.value, argument.bytes, [&](const Object& object, const Cell& cell) {
          if (!cause && !(hides && isSharded(object))) cause = cells.lookup(&cell);
        });
    return cause;
  }

  void visitWrite(const Op* op, const Value* pointer, const Op* cause) {
    const Stage* stage = enclosingStage(op->parent);
    const bool addsToTotals = hides && stage && stage->addsToTotals;
    for (const Place place : cause ? pointsTo.of(pointer) : Places())
      if (!place.object->isOutside() && (!addsToTotals || isSharded(*place.object)))
        mark(PointsTo::cellAt(place), cause);
  }

  // Returns why its results vary.
  const Op* visitForeign(const ForeignCall* call, const Op* cause) {
    const CallTraits traits = call->traits();
    if (traits.collective && !traits.varies) return nullptr; // such as from_local and broadcast
    cause = firstOf({cause, withinArguments(call), atAny(call->operands)});
    const Op* writes = traits.varies || !traits.threadSafe ? firstOf({cause, control(call->parent)}) : nullptr;
    for (const HandedArgument& argument : call->handed())
      if (writes && argument.isWritable())
        pointsTo.forEachReachable(argument.value, argument.bytes, [&](const Object& object, const Cell& cell) {
          if (!object.isOutside()) mark(&cell, writes);
        });
    return cause;
  }

  void visit(const Op* op) override {
    if (!(hides && op->is<Stage>() && isCollective(op))) followTransfers(op);
    if (const Call* call = op->as<Call>()) {
      if (const Op* outer = control(op->parent)) changed |= callers.try_emplace(call->callee->body, outer).second;
      return;
    }
    const Effects effects = op->effects();
    const Op* cause = effects.varies      ? op
                      : op->is<BlockOp>() ? decision(op)
                                          : firstOf({ofAny(op->operands), atAny(op->readPointers())});
    for (const Access& access : effects.accesses)
      if (access.modifies()) visitWrite(op, access.pointer, firstOf({cause, control(op->parent)}));
    if (const ForeignCall* call = op->as<ForeignCall>()) cause = visitForeign(call, cause);
    if (const Primitive* primitive = op->as<Primitive>()) {
      // Inside a body, an operation runs on that rank alone.
      const bool isShared = effects.isCollective && !enclosingStage(op->parent);
      cause = firstOf({cause, isShared ? withinReplicated(primitive) : withinArguments(primitive)});
      markTargets(op->result(), cause);
    }
    for (const Value* result : op->results) mark(result, cause);
  }

  bool hides;
  llvm::DenseMap<const Block*, const Op*> callers;
};

void checkBody(const Stage* stage, const PointsTo& pointsTo, Diagnostics& diagnostics) {
  const BodyContents contents(stage);
  // Its own part of the result is made outside it.
  const auto isCaptured = [&](const Value* pointer, bool countsUnknown) {
    return llvm::any_of(pointsTo.of(pointer), [&](Place place) {
      const Object* object = place.object;
      if (object->origin == Object::Unknown) return countsUnknown;
      return !contents.makes(object) && !object->isFilledByStage();
    });
  };
  contents.forEachOp([&](const Op* op) {
    // The writes of a stage that adds to totals have been checked.
    const bool writes = !stage->addsToTotals && llvm::any_of(op->effects().accesses, [&](const Access& access) {
      return access.modifies() && isCaptured(access.pointer, rootOf(access.pointer)->definedBy<Global>() != nullptr);
    });
    const ForeignCall* call = op->as<ForeignCall>();
    const bool mayWrite = call && !call->traits().threadSafe && !call->traits().pure &&
                          llvm::any_of(call->handed(), [&](const HandedArgument& argument) {
                            return argument.isWritable() && isCaptured(argument.value, false);
                          });
    if (writes || mayWrite)
      diagnostics.error(op->location,
                        std::string("a body may not change what it captures, because its elements run on different "
                                    "ranks and threads; return the value, or use sg::accumulate") +
                            (mayWrite ? "; if this call only reads, give it a const reference" : ""));
    const bool usesShards =
        traitsOf(op).shares || op->is<Elements>() || (op->is<Primitive>() && op->effects().isCollective);
    if (usesShards && isCaptured(op->operands[op->is<Primitive>() ? 0 : 1], false))
      diagnostics.error(
          op->location,
          "a body may not use a sharded value from outside it; zip it with the elements, or gather it first");
    if (op->is<Message>())
      diagnostics.error(op->location, "a body may not call MPI, because it runs on several threads; call it outside");
    if (op->is<Stage>() && !isInside(op->parent, stage))
      diagnostics.error(
          op->location,
          "a recursive function that a body calls may not use distributed operations; write a plain loop");
  });
}

} // namespace

bool anyDiffersBetweenRanks(const PointsTo& pointsTo, llvm::function_ref<bool(const Op*)> test) {
  if (!anyVaries(pointsTo)) return false;
  const Variance variance(pointsTo, Operations::PassVarianceOn);
  bool found = false;
  pointsTo.forEachOp([&](const Op* op) { found |= !enclosingStage(op->parent) && test(op) && variance.differs(op); });
  return found;
}

bool mayRunOperations(Function* entry, bool takesShards) {
  const auto isUnseen = [](const Op* op) {
    return op->is<CustomRule>() || (op->is<ForeignCall>() && !traitsOf(op).contained);
  };
  return keepsOwnCotangents(entry) ||
         anyReachableOp(entry, [&](const Op* op) { return isCollective(op) || (takesShards && isUnseen(op)); });
}

bool keepsOwnCotangents(const Function* entry) { return containsCall(entry, RuntimeFunction::keep_own_cotangents); }

void checkPlacement(const PointsTo& pointsTo, Diagnostics& diagnostics) {
  pointsTo.forEach<Stage>([&](const Stage* stage) {
    if (!stage->raised) checkBody(stage, pointsTo, diagnostics);
  });
  if (!anyVaries(pointsTo)) return;
  const Variance variance(pointsTo, Operations::HideVariance);
  if (keepsOwnCotangents(pointsTo.functions().front()) || !variance.reachesDerivativeOutsideBodies(Activity(pointsTo)))
    variance.check(diagnostics);
  else Variance(pointsTo, Operations::PassVarianceOn).check(diagnostics);
}

} // namespace sgc
