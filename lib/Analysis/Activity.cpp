#include "Analysis/Activity.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

Activity::Activity(const PointsTo& pointsTo) : Flow(pointsTo) {
  for (const Object& object : pointsTo.objects())
    if (object.origin == Object::Parameter || object.origin == Object::Shards) mark(&object.cells.at(0), &parameter);
  pointsTo.forEachOp([&](const Op* op) {
    if (op->has(Flag::Nullable)) nullTangents.insert(op->operands[0]);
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
    pointsTo.forEachOp([&](const Op* op) {
      if (!op->is(Kind::Load) || !hasShadow(op->address())) return;
      for (const Place place : pointsTo.of(op->address()))
        if (!place.object->isCollapsed() && place.object->escaped.empty() && !place.object->site->is(Kind::Adopt))
          grew |= shadowed.insert(place.object).second;
    });
  }
}

void Activity::visit(const Op* op) {
  forEachTransfer(op, [&](const Value* from, const Value* to) { mark(to, of(from)); });
  switch (op->kind) {
  case Kind::Load:
    if (op->result()->type.isReal() && at(op->operands[0])) mark(op->result(), op);
    break;
  case Kind::Store:
  case Kind::Accumulate:
    if (isActive(op->operands[1])) markTargets(op->operands[0], op);
    break;
  case Kind::Contract:
    if (at(op->operands[ContractLeft]) || at(op->operands[ContractRight])) markTargets(op->address(), op);
    break;
  case Kind::Primitive:
    if (withinOperands(op)) markTargets(op->result(), op);
    break;
  case Kind::StopGradient: break;
  case Kind::Math:
    if (llvm::is_contained({"floor", "ceil", "trunc", "round", "nearbyint", "logb"}, op->text)) break;
    [[fallthrough]];
  default:
    if (op->info().effect == Effect::None && op->result()->type.isReal() && ofAny(op->operands)) mark(op->result(), op);
  }
}

bool Activity::hasShadow(const Value* pointer) const {
  return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return hasShadow(place.object); });
}

bool Activity::mayPointToData(const Value* pointer) const {
  return nullTangents.contains(pointer) ||
         llvm::any_of(pointsTo.of(pointer), [&](Place place) { return !hasShadow(place.object); });
}

void Activity::checkDerivedClasses(const Op* op, Diagnostics& diagnostics) const {
  for (unsigned k = 0; k < op->operands.size() && op->has(Flag::CastsDown); ++k) {
    llvm::DenseSet<const Cell*> ofBase;
    pointsTo.forEachReachable(op->operands[k], std::abs(op->numbers[k]),
                              [&](const Object&, const Cell& cell) { ofBase.insert(&cell); });
    bool isActive = false;
    pointsTo.forEachReachable(pointsTo.handedTo(op, k), [&](const Object&, const Cell& cell) {
      isActive |= cells.contains(&cell) && !ofBase.contains(&cell);
    });
    if (isActive)
      diagnostics.error(op->location,
                        "this call could cast the base class that it is given to the derived one, whose "
                        "members have derivatives; pass a copy of the base, or define the function in a header");
  }
}

void Activity::checkOpaque(const Op* op, Diagnostics& diagnostics) const {
  const bool isGivenDerivative = withinOperands(op) || (!op->has(Flag::Observer) && ofAny(op->operands));
  if (!isGivenDerivative && !op->text.empty()) return checkDerivedClasses(op, diagnostics);
  Diagnostic& error = diagnostics.error(
      op->location, op->refusal ? op->refusal->message : "this has no derivative, but is given a value with one");
  if (op->refusal)
    for (const auto& [location, message] : op->refusal->others) error.notes.push_back({location, message});
}

void Activity::checkStore(const Op* op, Diagnostics& diagnostics) const {
  const Value* stored = op->operands[1];
  for (const Place place : pointsTo.of(op->operands[0])) {
    const Object* object = place.object;
    if (object->origin == Object::Parameter)
      diagnostics.error(
          op->location,
          "this changes a differentiable parameter of the entry point; take it by value, or work on a copy");
    if (!object->isOutside() || !(isActive(stored) || within(stored, PointsTo::wholeObject))) continue;
    diagnostics.error(
        op->location,
        object->origin == Object::Data
            ? "a value with a derivative is stored in an SG_CONST parameter; keep it in a local variable, "
              "or store sg::stop_gradient of it"
            : "a value with a derivative is stored in a global, a static or a library object such as a "
              "map; keep it in a local variable or a std::vector, or store sg::stop_gradient of it");
  }
}

void Activity::check(Diagnostics& diagnostics) const {
  pointsTo.forEachOp([&](const Op* op) {
    switch (op->kind) {
    case Kind::Opaque: checkOpaque(op, diagnostics); break;
    case Kind::Store:
    case Kind::Accumulate: checkStore(op, diagnostics); break;
    case Kind::Primitive:
      if (op->refusal && withinOperands(op)) diagnostics.error(op->location, op->refusal->message);
      checkDerivedClasses(op, diagnostics);
      break;
    case Kind::FunctionRef:
      if (op->text.empty())
        diagnostics.error(op->location,
                          "cannot follow this pointer to a lambda or a private function; call it directly");
      break;
    case Kind::RequireData:
      if (isActive(op->operands[0]) || within(op->operands[0], op->imm))
        diagnostics.error(op->location, op->text.str());
      break;
    case Kind::DataOnly:
      if (const Op* cause = within(op->result(), op->imm))
        diagnostics.error(op->imm != PointsTo::wholeObject && cause->is(Kind::Store) ? cause->location : op->location,
                          op->text.str());
      break;
    default: break;
    }
  });
}

} // namespace sgc
