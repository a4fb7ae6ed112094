#include "Analysis/LostDerivatives.h"

#include "Analysis/ActivityInOrder.h"
#include "Analysis/BodyContents.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

constexpr llvm::StringRef tokenSubject =
    "a lambda, a private function, or an object that has both virtual functions and derivatives";

bool leadsToToken(const Value* pointer, std::int64_t bytes, const PointsTo& pointsTo) {
  bool found = false;
  pointsTo.forEachReachable(pointer, bytes, [&](const Object& object, const Cell&) { found |= object.isToken(); });
  return found;
}

// An array of one, and a struct that starts with the other, are the same scalars in the same places.
bool areCompatible(const Retype::Side& a, const Retype::Side& b) {
  return a.scalars.starts_with(b.scalars) || b.scalars.starts_with(a.scalars);
}

class Checker {
public:
  Checker(const PointsTo& pointsTo, const Activity& activity, Diagnostics& diagnostics)
      : pointsTo(pointsTo), activity(activity), diagnostics(diagnostics) {}

  void check(const Op* op) {
    for (const Access& access : op->effects().accesses) {
      if (access.modifies()) checkWrite(op, access);
      if (access.isUntyped && access.mode == Access::Read && access.type.isReal()) checkRawCopy(op, access);
    }
    if (const ForeignCall* call = op->as<ForeignCall>()) checkForeign(call);
    if (const Primitive* primitive = op->as<Primitive>()) checkPrimitive(primitive);
    if (const Retype* cast = op->as<Retype>()) checkCast(cast);

    if (const Stage* stage = op->as<Stage>()) checkCapturedReals(stage);
    if (op->is<Adopt>() && leadsToToken(op->result(), PointsTo::wholeObject, pointsTo))
      diagnostics.error(op->location, "the element of a sharded container cannot hold " + tokenSubject.str() +
                                          "; return plain values");
    checkClaim(op);
  }

  // After all the other checks.
  void checkKeptPointers(const Op* op) {
    const Op* keeper = ordered && !ordered->reaches(op) ? ordered->keeperFor(op) : nullptr;
    if (keeper && !ordered->reaches(keeper))
      diagnostics
          .error(op->location, "this call could read a value with a derivative through a pointer that an earlier call "
                               "kept; copy that call's buffer before you put derivatives in it")
          .notes.push_back({keeper->location, "the pointer is handed over here"});
  }

private:
  // Most programs never need it.
  const ActivityInOrder& inOrder() { return ordered ? *ordered : ordered.emplace(pointsTo, activity); }

  void checkDerivedClasses(const ExternalOp* op) {
    if (!op->castsDown) return;
    for (const HandedArgument& argument : op->handed()) {
      llvm::DenseSet<const Cell*> ofBase;
      pointsTo.forEachReachable(argument.value, argument.bytes,
                                [&](const Object&, const Cell& cell) { ofBase.insert(&cell); });
      bool isActive = false;
      pointsTo.forEachReachable(pointsTo.reachOf(op, argument), [&](const Object&, const Cell& cell) {
        isActive |= activity.isActive(cell) && !ofBase.contains(&cell);
      });
      if (isActive)
        diagnostics.error(
            op->location,
            "this call could cast the base class that it is given to the derived one, whose "
            "members have derivatives; pass a copy of the base, or let the tool see the function's source");
    }
  }

  void checkForeign(const ForeignCall* call) {
    if (isAlwaysError(call) || (activity.isGivenDerivative(call) && inOrder().reaches(call))) {
      const Refusal refusal =
          call->refusal ? *call->refusal : Refusal{"this has no derivative, but is given a value with one"};
      Diagnostic& error = diagnostics.error(call->location, refusal.message.str());
      for (const Refusal::Cause& cause : refusal.others) error.notes.push_back({cause.location, cause.message.str()});
    } else if (isGivenToken(call, pointsTo)) {
      diagnostics.error(call->location, "this call is not differentiated, so it cannot be given " + tokenSubject.str() +
                                            "; move it to a function that is given only data");
    } else if (!activity.isGivenDerivative(call)) {
      checkDerivedClasses(call);
    }
  }

  void checkPrimitive(const Primitive* primitive) {
    if (primitive->refusal && activity.withinArguments(primitive))
      diagnostics.error(primitive->location, primitive->refusal->message.str());
    else if (isGivenToken(primitive, pointsTo))
      diagnostics.error(primitive->location,
                        "a result, or an argument of a rule or a distributed operation, cannot hold " +
                            tokenSubject.str() + "; use plain values");
    checkDerivedClasses(primitive);
  }

  void checkWrite(const Op* op, const Access& write) {
    for (const Place place : pointsTo.of(write.pointer)) {
      const Object* object = place.object;
      if (object->origin == Object::Parameter)
        diagnostics.error(
            op->location,
            "this changes a differentiable parameter of the entry point; take it by value, or work on a copy");
      if (!object->isOutside() || object->code()) continue;
      if ((activity.ofInputs(op) && inOrder().reaches(op)) ||
          (write.scalar && activity.within(write.scalar, PointsTo::wholeObject)))
        diagnostics.error(
            op->location,
            object->origin == Object::Data
                ? "a value with a derivative is stored in an SG_CONST parameter, or outside a residual or the function "
                  "of sg::grad; keep it in a local variable, "
                  "or store sg::stop_gradient of it"
                : "a value with a derivative is stored in a global, a static, or memory from code that is not "
                  "differentiated; keep it in a local variable, or store sg::stop_gradient of it");
      else if (write.scalar && leadsToToken(write.scalar, PointsTo::wholeObject, pointsTo))
        diagnostics.error(op->location, "a global or a parameter cannot be made to hold " + tokenSubject.str() +
                                            "; set it before the entry point is called");
    }
  }

  // Raw storage is copied as one kind of real, and the cotangents of another kind would be scrambled.
  void checkRawCopy(const Op* op, const Access& read) {
    pointsTo.forEachOverlapping(read.pointer, read.type, [&](const Cell& cell) {
      if (activity.isActive(cell) &&
          llvm::any_of(cell.types, [&](Type each) { return each.isReal() && each != read.type; }))
        diagnostics.error(op->location, "this copies a union, a std::function or a std::any that holds derivatives in "
                                        "reals other than double; use double, or capture by reference");
    });
  }

  // A pointer to bytes may serve only to free an object, or to find the struct around it or a real within it.
  bool readsBits(const Object* object, const Retype::Side& type) const {
    bool found = llvm::any_of(llvm::make_second_range(object->cells), [](const Cell& cell) {
      return llvm::any_of(cell.types, [](Type each) { return each.size() == 1; });
    });
    pointsTo.forEachOp([&](const Op* op) {
      const Retype* back = op->as<Retype>();
      if (!back || !back->from.scalars.empty() || back->to.scalars == "b") return;
      const llvm::StringRef scalars = back->to.scalars;
      found |= !scalars.contains(type.scalars) && (scalars.contains('i') || !type.scalars.contains(scalars)) &&
               llvm::any_of(pointsTo.of(back->base()), [&](Place place) { return place.object == object; });
    });
    return found;
  }

  // The analysis may give a void* too many targets, so one that fits clears the cast.
  void checkCast(const Retype* cast) {
    if (cast->to.name.empty() || !activity.within(cast->base(), PointsTo::wholeObject)) return;
    const auto misfits = [&](Place place) {
      if (cast->to.scalars == "b" && !cast->from.scalars.empty()) return readsBits(place.object, cast->from);
      if (!cast->from.name.empty()) return !cast->from.scalars.empty() && !areCompatible(cast->from, cast->to);
      const auto& erased = place.object->erasedTypes;
      return !erased.empty() &&
             llvm::none_of(erased, [&](const auto& each) { return areCompatible(each.second, cast->to); });
    };
    if (llvm::all_of(pointsTo.of(cast->base()), misfits))
      diagnostics.error(
          cast->location,
          "this cast reads the bits of a value that has a derivative; use arithmetic on its own type instead");
  }

  // Ranks and threads add up only floats and doubles.
  void checkCapturedReals(const Stage* stage) {
    const BodyContents contents(stage);
    contents.forEachOp([&](const Op* op) {
      const Load* load = op->as<Load>();
      if (load && load->type() == Scalar::F80 && activity.isActive(load->result()) &&
          llvm::any_of(pointsTo.of(load->address()), [&](Place place) { return !contents.makes(place.object); }))
        diagnostics.error(
            op->location,
            "a body cannot read a long double with a derivative from outside it; use double for what it captures");
    });
  }

  void checkClaim(const Op* op) {
    if (const RequireData* claim = op->as<RequireData>()) {
      if ((activity.isActive(claim->input()) || activity.within(claim->input(), claim->bytes)) && inOrder().reaches(op))
        diagnostics.error(op->location, claim->message.str());
    } else if (const DataOnly* claim = op->as<DataOnly>(); claim && !onlyNarrows(op)) {
      if (const Op* cause = activity.within(op->result(), claim->bytes))
        diagnostics.error(claim->bytes != PointsTo::wholeObject && cause->is<Store>() ? cause->location : op->location,
                          claim->message.str());
    }
  }

  const PointsTo& pointsTo;
  const Activity& activity;
  Diagnostics& diagnostics;
  std::optional<ActivityInOrder> ordered;
};

} // namespace

void checkForLostDerivatives(const PointsTo& pointsTo, const Activity& activity, Diagnostics& diagnostics) {
  Checker checker(pointsTo, activity, diagnostics);
  pointsTo.forEachOp([&](const Op* op) { checker.check(op); });
  pointsTo.forEachOp([&](const Op* op) { checker.checkKeptPointers(op); });
}

bool isGivenToken(const ExternalOp* op, const PointsTo& pointsTo) {
  return llvm::any_of(op->handed(), [&](const HandedArgument& argument) {
    return llvm::any_of(pointsTo.of(argument.value), [](Place place) { return place.object->isToken(); }) ||
           (argument.bytes != 0 && !argument.isOpaque && leadsToToken(argument.value, argument.bytes, pointsTo));
  });
}

} // namespace sgc
