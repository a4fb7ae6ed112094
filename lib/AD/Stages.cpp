#include "AD/Stages.h"

#include "Analysis/Aliasing.h"
#include "Analysis/Placement.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// The sums of a stage that may get a cotangent: those that reach something other than a stop_gradient.
unsigned countSeededSums(const Op* stage, const Activity& activity) {
  if (stage->results.size() == 2) return activity.isActive(stage->results[1]) ? 1 : 0;
  llvm::DenseSet<const Value*> seeded;
  const auto visit = [&](const auto& self, const Block* block) -> void {
    seeded.insert(block->yields.begin(), block->yields.end());
    for (const Op* op : llvm::reverse(block->ops)) {
      if (op == stage) return;
      for (const Block* nested : op->blocks) self(self, nested);
      if (op->info().effect != Effect::None || (!op->is(Kind::StopGradient) && seeded.contains(op->result())))
        seeded.insert(op->operands.begin(), op->operands.end());
    }
  };
  visit(visit, stage->parent);
  return llvm::count_if(stage->results,
                        [&](const Value* sum) { return activity.isActive(sum) && seeded.contains(sum); });
}

bool isReplicated(const Object* object) {
  if (object->isCollapsed()) return object->origin == Object::Parameter;
  return !object->site->is(Kind::Adopt) && !enclosingStage(object->site->parent);
}

bool hasEffects(const BodyContents& contents, const PointsTo& pointsTo) {
  const auto isOthers = [&](const Value* pointer) {
    return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return !contents.makes(place.object); });
  };
  bool found = false;
  contents.forEachOp([&](const Op* op) {
    if (endsInThrow(op->parent)) return;
    found |= op->has(Flag::CustomRule) || (op->effect() == Effect::Write && isOthers(op->address()));
    if (!op->is(Kind::Opaque)) return;
    found |= !isRepeatable(op);
    for (const auto [operand, bytes] : llvm::zip(op->operands, op->numbers)) found |= bytes > 0 && isOthers(operand);
  });
  return found;
}

// Whether the sum goes on to a logarithm or a division. Those give a huge sum a tiny cotangent, and the reverse.
bool isScaledByItself(const Op* stage) {
  llvm::DenseSet<const Value*> reached(stage->results.begin() + 1, stage->results.end());
  return anyOp(stage->parent, [&](const Op* op) {
    if (op->info().effect != Effect::None || llvm::none_of(op->operands, [&](Value* x) { return reached.contains(x); }))
      return false;
    reached.insert(op->result());
    return op->is(Kind::Div) ? reached.contains(op->operands[1]) : op->is(Kind::Math) && op->text.starts_with("log");
  });
}

} // namespace

bool touchesDerivative(const Op* op, const Activity& activity) {
  const auto matters = [&](const Value* value) { return activity.isActive(value) || activity.hasShadow(value); };
  if (op->is(Kind::Opaque) || op->is(Kind::Guard)) return false;
  return llvm::any_of(op->results, matters) || (op->effect() == Effect::Write && matters(op->address()));
}

StagePlanner::StagePlanner(const PointsTo& pointsTo, const Activity& activity, Reloading& reloading, bool mayFuse)
    : pointsTo(pointsTo), activity(activity), reloading(reloading),
      parameters(pointsTo.functions().front()->body->arguments) {
  pointsTo.forEachOp([&](const Op* op) {
    if (op->is(Kind::Stage)) plan(op, mayFuse);
  });
}

// A parameter's site is its position, which is how the generated interface exposes it.
std::int64_t StagePlanner::siteOf(const Object* object) const {
  for (const auto [position, parameter] : llvm::enumerate(parameters))
    if (pointsTo.of(parameter).front().object == object) return static_cast<std::int64_t>(position);
  return static_cast<std::int64_t>(parameters.size() + object->id);
}

void StagePlanner::plan(const Op* stage, bool mayFuse) {
  const BodyContents contents(stage);
  Entry entry;
  bool isActive = touchesDerivative(stage, activity), needsTrueSeed = false, hasFloats = false;
  const auto reads = [&](const Object* object, unsigned reals) {
    if (!activity.hasShadow(object)) return;
    if (!isReplicated(object)) {
      needsTrueSeed |= !contents.makes(object);
      return;
    }
    exposed[object] |= reals;
    if (!llvm::is_contained(entry.sites, siteOf(object))) entry.sites.push_back(siteOf(object));
  };
  contents.forEachOp([&](const Op* op) {
    isActive |= touchesDerivative(op, activity);
    hasFloats |= llvm::any_of(op->operands, [&](Value* x) { return x->type == Scalar::F32 && activity.isActive(x); });
    needsTrueSeed |= op->has(Flag::CustomRule) && activity.hasShadow(op->result());
    for (const Value* pointer : readPointers(op)) {
      if (!activity.at(pointer) || (op->is(Kind::Load) && !op->accessType().isReal())) continue;
      const std::int64_t size = op->is(Kind::Load) ? op->accessType().size() : op->imm;
      for (const Place place : pointsTo.of(pointer)) reads(place.object, size == 8 ? Doubles : Floats);
    }
    if (op->is(Kind::Primitive))
      for (const auto [operand, bytes] : llvm::zip(op->operands, op->numbers))
        pointsTo.forEachReachable(operand, bytes,
                                  [&](const Object& object, const Cell&) { reads(&object, Doubles | Floats); });
  });

  if (hasEffects(contents, pointsTo)) needsTrueSeed |= isScaledByItself(stage);
  else entry.lowestExponent = hasFloats ? -90 : -900;

  // In a loop, a fused stage would keep a copy of all that it captures for every pass.
  const bool isOneSum = countSeededSums(stage, activity) == 1;
  if (!isActive) entry.plan = StagePlan::Passive;
  else if (mayFuse && isOneSum && !needsTrueSeed && (entry.sites.empty() || !isInLoop(stage->parent)))
    entry.plan = StagePlan::Fuse;
  else entry.plan = mayFuse && !stage->has(Flag::Saves) && canRecompute(stage) ? StagePlan::Recompute : StagePlan::Save;
  if (entry.plan == StagePlan::Recompute)
    contents.forEachOp([&](const Op* op) {
      for (Value* pointer : readPointers(op))
        if (!isInside(rootOf(pointer), stage) || elementsOf(pointer) || !isAllocation(rootOf(pointer)))
          reloading.keep(op, pointer);
    });
  if (entry.plan == StagePlan::Fuse || entry.plan == StagePlan::Recompute) reloading.fuse(stage->body());
  plans[stage] = std::move(entry);
}

bool StagePlanner::canRecompute(const Op* stage) const {
  if (static_cast<Schedule>(stage->imm) != Schedule::Chunks) return false; // tasks are too heavy to run twice
  const auto isOwn = [&](const Value* pointer) {
    return llvm::all_of(pointsTo.of(pointer),
                        [&](Place place) { return place.object->site && isInside(place.object->site->parent, stage); });
  };
  return !anyOp(stage->body(), [&](const Op* op) {
    if (endsInThrow(op->parent)) return false;
    if (op->is(Kind::Opaque))
      return !isRepeatable(op) ||
             llvm::any_of(op->operands, [&](const Value* x) { return x->type.isPointer() && !isOwn(x); });
    if ((op->info().effect == Effect::Unknown && !op->is(Kind::RequireData)) || op->is(Kind::Adopt)) return true;
    if (op->effect() == Effect::Write && !isOwn(op->address()))
      return !stage->has(Flag::AddsToTotals) &&
             (!op->is(Kind::Store) || op->accessType().isPointer() || isInside(rootOf(op->address()), stage));
    return llvm::any_of(readPointers(op),
                        [&](Value* pointer) { return !isOwn(pointer) && !reloading.isUnchanged(op, pointer); });
  });
}

bool StagePlanner::isExposed(const Value* pointer) const {
  return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return exposed.contains(place.object); });
}

void StagePlanner::addExposures(Module& module, const Shadows& shadows) const {
  if (exposed.empty()) return;
  llvm::DenseMap<const Value*, const Object*> objects; // by shadow
  for (const auto& [object, reals] : exposed)
    if (object->site) objects[shadows.of(object->site->result())] = object;
  Builder b(module, nullptr);
  const auto addWithin = [&](const auto& self, Block* block) -> void {
    Values endingHere;
    b.rewrite(block, [&](Op* op) {
      for (Block* nested : op->blocks) self(self, nested);
      block->append(op);
      if (op->is(Kind::Delete) && isExposed(op->address())) b.create(Kind::Retire, shadows.of(op->address()));
      const Object* object = op->is(Kind::Reserve) ? objects.lookup(op->result()) : nullptr;
      if (!object) return;
      b.create(Kind::Expose, {op->result(), b.mul(op->operands[0], b.size(op->imm))})->numbers = {
          siteOf(object), exposed.lookup(object)};
      if (endsWithBlock(object->site)) endingHere.push_back(op->result());
    });
    if (block->parent || block != pointsTo.functions().front()->body)
      b.within(block, [&] {
        for (Value* shadow : endingHere) b.create(Kind::Retire, shadow);
      });
  };
  for (const Function* function : pointsTo.functions()) addWithin(addWithin, function->body);
}

} // namespace sgc
