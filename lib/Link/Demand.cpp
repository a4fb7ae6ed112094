#include "Link/Demand.h"

#include "Analysis/LostDerivatives.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

Value* wholeSubjectOf(const NativeCall* call) {
  Value* subject = call->operands[call->subject];
  const Narrow* narrow = subject->definedBy<Narrow>();
  return narrow && narrow->identity.empty() && narrow->keepsForeign ? narrow->base() : subject;
}

Demand::Demand(Function* entry) : pointsTo(entry, PointsTo::Purpose::Linking), activity(pointsTo) {
  int teams = 0;
  pointsTo.forEachOp([&](const Op* op) {
    if ((teams += nestingOfTeams(op)) == 0) return;
    inTeams.insert(op);
    for (const Function* callee : op->is<Call>() ? reachableFrom(op->referencedFunction()) : std::vector<Function*>())
      walk(callee->body, [&](const Op* inner) { inTeams.insert(inner); });
  });
}

void Demand::forEachCall(llvm::function_ref<void(NativeCall*)> visit) const {
  pointsTo.forEach<NativeCall>([&](NativeCall* call) {
    if (call->symbol) visit(call);
  });
}

bool Demand::needsSource(const NativeCall* call) const {
  if (isAlwaysError(call) || activity.isGivenDerivative(call) || isGivenToken(call, pointsTo)) return true;
  // Its memory, or the derived part of an object that it is given, may get a derivative later.
  bool found = false;
  const auto note = [&](const Object& object, const Cell& cell) {
    found |= activity.isActive(cell) || object.isToken();
  };
  for (const Value* result : call->results) pointsTo.forEachReachable(result, PointsTo::wholeObject, note);
  for (const HandedArgument& argument : call->handed())
    if (argument.bytes != 0 && !argument.isOpaque) pointsTo.forEachReachable(pointsTo.reachOf(call, argument), note);
  return found;
}

Targets Demand::targetsOf(const NativeCall* call) const {
  Targets targets;
  const auto add = [&](Place place) {
    const CodeAddress* code = place.object->code();
    if (code && code->is<ClassToken>() == call->binds(Symbol::Virtual) && !llvm::is_contained(targets.known, code))
      targets.known.push_back(code);
    if (place.object->origin == Object::Supplied) targets.suppliers.push_back(place.object->site->as<NativeCall>());
  };
  for (const Place place : pointsTo.of(wholeSubjectOf(call))) {
    if (call->binds(Symbol::Virtual)) {
      targets.mayBeForeign |= PointsTo::isForeign(place);
      if (const Cell* table = PointsTo::cellAt(place)) llvm::for_each(table->targets, add);
      continue;
    }
    add(place);
    targets.mayBeForeign |= place.object->isCollapsed() && !place.object->code();
  }
  return targets;
}

} // namespace sgc
