#include "AD/RuleArguments.h"

#include "Analysis/Aliasing.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

bool isReadInPlace(const Op* claim) { return claim->numbers[1] != 0; }

Places placesRead(const Op* claim, const PointsTo& pointsTo) {
  Places places = isReadInPlace(claim) ? pointsTo.of(claim->operands[1]) : Places();
  pointsTo.forEachReachable(claim->operands[1], claim->imm,
                            [&](const Object&, const Cell& cell) { llvm::append_range(places, cell.targets); });
  return places;
}

bool staysAsItIs(const Op* claim, Place place, const Reloading& reloading) {
  const Object* object = place.object;
  // Globals and other libraries' handles are the rule's own business, as they are where it names them itself.
  if (object->origin == Object::Unknown)
    return !isReadInPlace(claim) || rootOf(claim->operands[1])->definedBy(Kind::Global);
  if (object->origin == Object::Data) return object->cells.at(0).writers.empty();
  return reloading.isUnchanged(claim, place, claim) && llvm::all_of(object->cells, [&](const auto& cell) {
           return reloading.isUnchanged(claim, {place.object, cell.first}, claim);
         });
}

} // namespace

void keepRuleArguments(const PointsTo& pointsTo, const Activity& activity, Reloading& reloading, bool mayReadData,
                       Diagnostics& diagnostics) {
  pointsTo.forEachOp([&](Op* claim) {
    if (!claim->is(Kind::RequireLasting) || !activity.hasShadow(claim->operands[0])) return;
    const Places places = placesRead(claim, pointsTo);
    const bool stays = llvm::all_of(places, [&](Place place) { return staysAsItIs(claim, place, reloading); });
    const bool readsData = llvm::any_of(places, [](Place place) { return place.object->origin == Object::Data; });
    if (stays && (mayReadData || !readsData)) {
      for (const Place place : places) reloading.keep(place, claim);
    } else if (!stays && !isReadInPlace(claim)) {
      diagnostics.error(claim->location, claim->refusal->message);
    } else {
      claim->set(Flag::Contained)->set(Flag::Repeatable)->kind = Kind::Opaque;
      claim->numbers = {0, 0};
    }
  });
}

} // namespace sgc
