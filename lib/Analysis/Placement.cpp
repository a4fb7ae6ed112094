#include "Analysis/Placement.h"

#include "Analysis/Activity.h"
#include "Analysis/Aliasing.h"
#include "Analysis/Flow.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

bool isCollective(const Op* op) { return op->is(Kind::Stage) || op->has(Flag::Collective); }

bool anyVaries(const PointsTo& pointsTo) {
  bool varies = false;
  pointsTo.forEachOp([&](const Op* op) { varies |= op->is(Kind::Varying) || op->has(Flag::Varies); });
  return varies;
}

// What an operation makes is replicated or sharded, whatever its body read. But the reverse pass sums the cotangent of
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
      const bool writesDerivative =
          (op->is(Kind::Store) || op->is(Kind::Accumulate)) && activity.isActive(op->operands[1]);
      found |= llvm::any_of(op->results, isVaryingDerivative) ||
               (writesDerivative && (of(op->operands[0]) || control(op->parent))) ||
               (op->is(Kind::Primitive) && !op->has(Flag::Collective) && !op->has(Flag::Observer) && of(op->result()));
    });
    return found;
  }

  void check(Diagnostics& diagnostics) const {
    pointsTo.forEachOp([&](const Op* op) {
      if (const Op* cause = op->is(Kind::Primitive) && op->has(Flag::Observer) ? withinReplicated(op) : nullptr)
        diagnostics.error(
            cause->location,
            "this value differs between ranks, but reaches the result; use a distributed operation, such as sg::sum");
      if (const Op* cause =
              op->is(Kind::Stage) && !enclosingStage(op->parent) && !control(op->parent) ? decision(op) : nullptr)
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
    return control(op->blocks.empty() ? op->parent : op->body()) ||
           (op->effect() == Effect::Allocate && ofAny(op->operands));
  }

private:
  const Op* decision(const Op* op) const {
    if (op->is(Kind::Loop)) return of(op->body()->yields[0]);
    return op->blocks.empty() ? nullptr : of(op->operands[op->is(Kind::Stage) ? 1 : 0]);
  }

  const Op* control(const Block* block) const {
    for (; block->parent; block = block->outer())
      if (const Op* cause = decision(block->parent)) return cause;
    return callers.lookup(block);
  }

  // What a body fills or allocates outlives it only as part of a sharded value.
  static bool isSharded(const Object& object) {
    return object.site && (object.site->is(Kind::Adopt) || enclosingStage(object.site->parent));
  }

  const Op* withinReplicated(const Op* primitive) const {
    const Op* cause = nullptr;
    for (const auto [operand, bytes] : llvm::zip(primitive->operands, primitive->numbers))
      if (bytes != 0)
        pointsTo.forEachReachable(operand, std::abs(bytes), [&](const Object& object, const Cell& cell) {
          if (!cause && !(hides && isSharded(object))) cause = cells.lookup(&cell);
        });
    return cause;
  }

  void visitWrite(const Op* op, const Op* cause) {
    const Op* stage = enclosingStage(op->parent);
    const bool addsToTotals = hides && stage && stage->has(Flag::AddsToTotals);
    for (const Place place : cause ? pointsTo.of(op->operands[0]) : Places())
      if (!place.object->isOutside() && (!addsToTotals || isSharded(*place.object)))
        mark(PointsTo::cellAt(place), cause);
  }

  void visit(const Op* op) override {
    if (!(hides && op->is(Kind::Stage)))
      forEachTransfer(op, [&](const Value* from, const Value* to) { mark(to, of(from)); });
    const Op* cause = op->blocks.empty() ? ofAny(op->operands) : decision(op);
    const auto orElse = [&](const Op* other) { return cause = cause ? cause : other; };
    switch (op->kind) {
    case Kind::Varying: cause = op; break;
    case Kind::Load: orElse(at(op->operands[0])); break;
    case Kind::Store:
    case Kind::Accumulate: visitWrite(op, orElse(control(op->parent))); break;
    case Kind::Primitive:
      // Inside a body, an operation runs on that rank alone.
      orElse(op->has(Flag::Collective) && !enclosingStage(op->parent) ? withinReplicated(op) : withinOperands(op));
      markTargets(op->result(), cause);
      break;
    case Kind::Call:
      if (const Op* outer = control(op->parent)) changed |= callers.try_emplace(op->callee->body, outer).second;
      return;
    case Kind::Opaque:
      if (op->has(Flag::Varies)) cause = op;
      else if (op->has(Flag::Collective)) return; // such as from_local and broadcast
      orElse(withinOperands(op));
      for (const Value* operand : op->operands) orElse(at(operand));
      for (const auto [operand, bytes] : llvm::zip(op->operands, op->numbers))
        if (bytes > 0 && (op->has(Flag::Varies) || !op->has(Flag::ThreadSafe)) && (cause || control(op->parent)))
          pointsTo.forEachReachable(operand, bytes, [&](const Object& object, const Cell& cell) {
            if (!object.isOutside()) mark(&cell, cause ? cause : control(op->parent));
          });
      break;
    default: break;
    }
    for (const Value* result : op->results) mark(result, cause);
  }

  bool hides;
  llvm::DenseMap<const Block*, const Op*> callers;
};

void checkBody(const Op* stage, const PointsTo& pointsTo, Diagnostics& diagnostics) {
  const BodyContents contents(stage);
  // Its own part of the result is made outside it.
  const auto isCaptured = [&](const Value* pointer, bool countsUnknown) {
    return llvm::any_of(pointsTo.of(pointer), [&](Place place) {
      const Object* object = place.object;
      if (object->origin == Object::Unknown) return countsUnknown;
      return !contents.makes(object) && !(object->site && object->site->is(Kind::Adopt));
    });
  };
  contents.forEachOp([&](const Op* op) {
    bool writes = (op->is(Kind::Store) || op->is(Kind::Accumulate)) &&
                  isCaptured(op->operands[0], rootOf(op->operands[0])->definedBy(Kind::Global) != nullptr);
    writes &= !stage->has(Flag::AddsToTotals); // whose writes have been checked
    if (op->is(Kind::Opaque) && !op->has(Flag::ThreadSafe) && !op->has(Flag::Pure))
      for (const auto [operand, bytes] : llvm::zip(op->operands, op->numbers))
        writes |= bytes > 0 && isCaptured(operand, false);
    if (writes)
      diagnostics.error(op->location,
                        "a body may not change what it captures, because its elements run on different ranks and "
                        "threads; return the value, or use sg::accumulate");
    const bool usesShards =
        op->has(Flag::Shares) || op->is(Kind::Elements) || (op->is(Kind::Primitive) && op->has(Flag::Collective));
    if (usesShards && isCaptured(op->operands[op->is(Kind::Primitive) ? 0 : 1], false))
      diagnostics.error(
          op->location,
          "a body may not use a sharded value from outside it; zip it with the elements, or gather it first");
    if (op->is(Kind::Stage) && !isInside(op->parent, stage))
      diagnostics.error(
          op->location,
          "a recursive function that a body calls may not use distributed operations; write a plain loop");
  });
}

} // namespace

BodyContents::BodyContents(const Op* stage) : stage(stage) {
  walk(stage->body(), [&](const Op* op) {
    if (!op->is(Kind::Call) || llvm::is_contained(callees, op->callee)) return;
    for (Function* callee : reachableFrom(op->callee))
      if (!llvm::is_contained(callees, callee)) callees.push_back(callee);
  });
}

void BodyContents::forEachOp(llvm::function_ref<void(Op*)> visit) const {
  walk(stage->body(), visit);
  for (const Function* callee : callees) walk(callee->body, visit);
}

bool BodyContents::makes(const Object* object) const {
  return object->site && (isInside(object->site->parent, stage) || llvm::is_contained(callees, object->function));
}

bool anyDiffersBetweenRanks(const PointsTo& pointsTo, llvm::function_ref<bool(const Op*)> test) {
  if (!anyVaries(pointsTo)) return false;
  const Variance variance(pointsTo, Operations::PassVarianceOn);
  bool found = false;
  pointsTo.forEachOp([&](const Op* op) { found |= !enclosingStage(op->parent) && test(op) && variance.differs(op); });
  return found;
}

bool mayRunOperations(Function* entry, bool takesShards) {
  const auto isUnseen = [](const Op* op) {
    return op->has(Flag::CustomRule) || (op->is(Kind::Opaque) && !op->has(Flag::Contained));
  };
  return llvm::any_of(reachableFrom(entry), [&](const Function* function) {
    return anyOp(function->body, [&](const Op* op) { return isCollective(op) || (takesShards && isUnseen(op)); });
  });
}

void checkPlacement(const PointsTo& pointsTo, Diagnostics& diagnostics) {
  pointsTo.forEachOp([&](const Op* op) {
    if (op->is(Kind::Stage)) checkBody(op, pointsTo, diagnostics);
  });
  if (!anyVaries(pointsTo)) return;
  const Variance variance(pointsTo, Operations::HideVariance);
  if (!variance.reachesDerivativeOutsideBodies(Activity(pointsTo))) variance.check(diagnostics);
  else Variance(pointsTo, Operations::PassVarianceOn).check(diagnostics);
}

} // namespace sgc
