#include "Analysis/Activity.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

Activity::Activity(const PointsTo& pointsTo) : Flow(pointsTo) {
  for (const Object& object : pointsTo.objects())
    if (object.origin == Object::Parameter || object.origin == Object::Shards) mark(&object.cells.at(0), &parameter);
  pointsTo.forEachOp([&](const Op* op) {
    if (isNullable(op)) nullTangents.insert(op->operands[0]);
  });
  solve();
  for (bool grew = true; grew;) {
    grew = false;
    for (const Object& object : pointsTo.objects())
      for (const auto& [offset, cell] : object.cells)
        if (!object.isOutside() &&
            (cells.contains(&cell) || llvm::any_of(cell.targets, [&](Place to) { return hasShadow(to.object); })))
          grew |= shadowed.insert(&object).second;
    // A spare shadow costs less than checking a pointer that may lead to either for null.
    pointsTo.forEach<Load>([&](const Load* op) {
      if (!hasShadow(op->address())) return;
      for (const Place place : pointsTo.of(op->address()))
        if (!place.object->isCollapsed() && place.object->escaped.empty() && !place.object->isAdopted())
          grew |= shadowed.insert(place.object).second;
    });
  }
}

void Activity::visit(const Op* op) {
  followTransfers(op);
  if (ofInputs(op)) markOutputs(op, op);
}

bool Activity::hasShadow(const Value* pointer) const {
  return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return hasShadow(place.object); });
}

bool Activity::mayPointToData(const Value* pointer) const {
  return nullTangents.contains(pointer) ||
         llvm::any_of(pointsTo.of(pointer), [&](Place place) { return !hasShadow(place.object); });
}

void Activity::checkDerivedClasses(const ExternalOp* op, Diagnostics& diagnostics) const {
  if (!op->castsDown) return;
  for (const HandedArgument& argument : op->handed()) {
    llvm::DenseSet<const Cell*> ofBase;
    pointsTo.forEachReachable(argument.value, argument.bytes,
                              [&](const Object&, const Cell& cell) { ofBase.insert(&cell); });
    bool isActive = false;
    pointsTo.forEachReachable(pointsTo.reachOf(op, argument), [&](const Object&, const Cell& cell) {
      isActive |= cells.contains(&cell) && !ofBase.contains(&cell);
    });
    if (isActive)
      diagnostics.error(op->location,
                        "this call could cast the base class that it is given to the derived one, whose "
                        "members have derivatives; pass a copy of the base, or define the function in a header");
  }
}

void Activity::checkForeign(const ForeignCall* call, Diagnostics& diagnostics) const {
  const bool isGivenDerivative = withinArguments(call) || (!call->traits().observer && ofAny(call->operands));
  if (!isGivenDerivative && !isAlwaysError(call)) return checkDerivedClasses(call, diagnostics);
  const Refusal refusal =
      call->refusal ? *call->refusal : Refusal{"this has no derivative, but is given a value with one"};
  Diagnostic& error = diagnostics.error(call->location, refusal.message.str());
  for (const Refusal::Cause& cause : refusal.others) error.notes.push_back({cause.location, cause.message.str()});
}

void Activity::checkWrite(const Op* op, const Access& write, Diagnostics& diagnostics) const {
  for (const Place place : pointsTo.of(write.pointer)) {
    const Object* object = place.object;
    if (object->origin == Object::Parameter)
      diagnostics.error(
          op->location,
          "this changes a differentiable parameter of the entry point; take it by value, or work on a copy");
    if (!object->isOutside() || !(ofInputs(op) || (write.scalar && within(write.scalar, PointsTo::wholeObject))))
      continue;
    diagnostics.error(
        op->location,
        object->origin == Object::Data
            ? "a value with a derivative is stored in an SG_CONST parameter; keep it in a local variable, "
              "or store sg::stop_gradient of it"
            : "a value with a derivative is stored in a global, a static or a library object such as a "
              "map; keep it in a local variable or a std::vector, or store sg::stop_gradient of it");
  }
}

void Activity::checkClaim(const Op* op, Diagnostics& diagnostics) const {
  if (const RequireData* claim = op->as<RequireData>()) {
    if (isActive(claim->input()) || within(claim->input(), claim->bytes))
      diagnostics.error(op->location, claim->message.str());
  } else if (const DataOnly* claim = op->as<DataOnly>()) {
    if (const Op* cause = within(op->result(), claim->bytes))
      diagnostics.error(claim->bytes != PointsTo::wholeObject && cause->is<Store>() ? cause->location : op->location,
                        claim->message.str());
  } else if (op->is<FunctionRef>() && op->as<FunctionRef>()->expression.empty()) {
    diagnostics.error(op->location, "cannot follow this pointer to a lambda or a private function; call it directly");
  }
}

void Activity::check(Diagnostics& diagnostics) const {
  pointsTo.forEachOp([&](const Op* op) {
    for (const Access& access : op->effects().accesses)
      if (access.modifies()) checkWrite(op, access, diagnostics);
    if (const ForeignCall* call = op->as<ForeignCall>()) checkForeign(call, diagnostics);
    if (const Primitive* primitive = op->as<Primitive>()) {
      if (primitive->refusal && withinArguments(primitive))
        diagnostics.error(op->location, primitive->refusal->message.str());
      checkDerivedClasses(primitive, diagnostics);
    }
    checkClaim(op, diagnostics);
  });
}

} // namespace sgc
