#include "AD/StagePlanner.h"

#include "Analysis/Aliasing.h"
#include "Analysis/Placement.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// The sums of a stage that may get a cotangent: those that reach something other than a stop_gradient.
unsigned countSeededSums(const Stage* stage, const Activity& activity) {
  if (stage->results.size() == 2) return activity.isActive(stage->results[1]) ? 1 : 0;
  llvm::DenseSet<const Value*> seeded;
  const auto visit = [&](const auto& self, const Block* block) -> void {
    seeded.insert(block->yields.begin(), block->yields.end());
    for (const Op* op : llvm::reverse(block->ops)) {
      if (op == stage) return;
      for (const Block* nested : op->blocks) self(self, nested);
      if (!op->isPure() || (!op->is<StopGradient>() && seeded.contains(op->result())))
        seeded.insert(op->operands.begin(), op->operands.end());
    }
  };
  visit(visit, stage->parent);
  return llvm::count_if(stage->results,
                        [&](const Value* sum) { return activity.isActive(sum) && seeded.contains(sum); });
}

bool isReplicated(const Object* object) {
  if (object->isCollapsed()) return object->origin == Object::Parameter;
  return !object->isAdopted() && !enclosingStage(object->site->parent);
}

bool hasEffects(const BodyContents& contents, const PointsTo& pointsTo) {
  const auto isOthers = [&](const Value* pointer) {
    return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return !contents.makes(place.object); });
  };
  bool found = false;
  contents.forEachOp([&](const Op* op) {
    if (endsInThrow(op->parent)) return;
    found |= op->is<CustomRule>() || llvm::any_of(op->writtenPointers(), isOthers);
    const ForeignCall* call = op->as<ForeignCall>();
    if (!call) return;
    found |= !call->traits().isDeterministic();
    for (const HandedArgument& argument : call->handed()) found |= argument.isWritable() && isOthers(argument.value);
  });
  return found;
}

// Whether the sum goes on to a logarithm or a division. Those give a huge sum a tiny cotangent, and the reverse.
bool isScaledByItself(const Stage* stage) {
  llvm::DenseSet<const Value*> reached(stage->results.begin() + 1, stage->results.end());
  return anyOp(stage->parent, [&](const Op* op) {
    if (!op->isPure() || llvm::none_of(op->operands, [&](Value* x) { return reached.contains(x); })) return false;
    reached.insert(op->result());
    using enum MathFunction;
    if (const Div* division = op->as<Div>()) return reached.contains(division->right());
    return op->is<Math>() && op->as<Math>()->isAnyOf({log, log2, log10, log1p, logb});
  });
}

} // namespace

bool touchesDerivative(const Op* op, const Activity& activity) {
  const auto matters = [&](const Value* value) { return activity.isActive(value) || activity.hasShadow(value); };
  if (op->is<ForeignCall, Guard>()) return false;
  return llvm::any_of(op->results, matters) || llvm::any_of(op->writtenPointers(), matters);
}

StagePlanner::StagePlanner(const PointsTo& pointsTo, const Activity& activity, Reloading& reloading, bool mayFuse)
    : pointsTo(pointsTo), activity(activity), reloading(reloading),
      parameters(pointsTo.functions().front()->body->arguments) {
  pointsTo.forEach<Stage>([&](const Stage* stage) { plan(stage, mayFuse); });
}

// A parameter's site is its position, which is how the generated interface names its reduction.
std::int64_t StagePlanner::siteOf(const Object* object) const {
  for (const auto [position, parameter] : llvm::enumerate(parameters))
    if (pointsTo.of(parameter).front().object == object) return static_cast<std::int64_t>(position);
  return static_cast<std::int64_t>(parameters.size() + object->id);
}

void StagePlanner::plan(const Stage* stage, bool mayFuse) {
  const BodyContents contents(stage);
  StagePlan entry;
  bool isActive = touchesDerivative(stage, activity), needsTrueSeed = false, hasFloats = false;
  const auto reads = [&](const Object* object, unsigned reals) {
    if (!activity.hasShadow(object)) return;
    if (!isReplicated(object)) {
      needsTrueSeed |= !contents.makes(object);
      return;
    }
    reduced[object] |= reals;
    if (!llvm::is_contained(entry.sites, siteOf(object))) entry.sites.push_back(siteOf(object));
  };
  contents.forEachOp([&](const Op* op) {
    isActive |= touchesDerivative(op, activity);
    hasFloats |= llvm::any_of(op->operands, [&](Value* x) { return x->type == Scalar::F32 && activity.isActive(x); });
    needsTrueSeed |= op->is<CustomRule>() && activity.hasShadow(op->result());
    for (const Access& access : op->effects().accesses)
      if (access.mode == Access::Read && access.type.isReal() && activity.at(access.pointer))
        for (const Place place : pointsTo.of(access.pointer)) reads(place.object, realsOf(access.type));
    if (const Primitive* primitive = op->as<Primitive>())
      for (const HandedArgument& argument : primitive->handed())
        pointsTo.forEachReachable(argument.value, argument.bytes,
                                  [&](const Object& object, const Cell&) { reads(&object, Doubles | Floats); });
  });

  if (hasEffects(contents, pointsTo)) needsTrueSeed |= isScaledByItself(stage);
  else entry.lowestExponent = hasFloats ? -90 : -900;

  // In a loop, a fused stage would keep a copy of all that it captures for every iteration.
  const bool isOneSum = countSeededSums(stage, activity) == 1;
  if (!isActive) entry.kind = StagePlan::Passive;
  else if (mayFuse && isOneSum && !needsTrueSeed && (entry.sites.empty() || !isInLoop(stage->parent)))
    entry.kind = StagePlan::Fuse;
  else entry.kind = mayFuse && !stage->saves && canRecompute(stage) ? StagePlan::Recompute : StagePlan::Save;
  if (entry.kind == StagePlan::Recompute)
    contents.forEachOp([&](const Op* op) {
      for (Value* pointer : op->readPointers())
        if (!isInside(rootOf(pointer), stage) || elementsOf(pointer) || !isAllocation(rootOf(pointer)))
          reloading.keep(op, pointer);
    });
  if (entry.kind == StagePlan::Fuse || entry.kind == StagePlan::Recompute) reloading.fuse(stage->body());
  plans[stage] = std::move(entry);
}

bool StagePlanner::canRecompute(const Stage* stage) const {
  if (stage->schedule != Schedule::chunks) return false; // tasks are too heavy to run twice
  const auto isOwn = [&](const Value* pointer) {
    return llvm::all_of(pointsTo.of(pointer),
                        [&](Place place) { return place.object->site && isInside(place.object->site->parent, stage); });
  };
  return !anyOp(stage->body(), [&](const Op* op) {
    if (endsInThrow(op->parent)) return false;
    if (op->is<ForeignCall>())
      return !traitsOf(op).isDeterministic() ||
             llvm::any_of(op->operands, [&](const Value* x) { return x->type.isPointer() && !isOwn(x); });
    if ((op->effect() == Effect::Ordered && !op->is<RequireData>()) || op->is<Adopt>()) return true;
    return llvm::any_of(op->effects().accesses, [&](const Access& access) {
      if (isOwn(access.pointer)) return false;
      if (access.mode == Access::Read) return !reloading.isUnchanged(op, access.pointer);
      const bool isOutput =
          access.mode == Access::Write && !access.type.isPointer() && !isInside(rootOf(access.pointer), stage);
      return !isOutput && !stage->addsToTotals;
    });
  });
}

bool StagePlanner::isReduced(const Value* pointer) const {
  return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return reduced.contains(place.object); });
}

void StagePlanner::addReductions(Module& module, const Shadows& shadows) const {
  if (reduced.empty()) return;
  llvm::DenseMap<const Value*, const Object*> objects; // by shadow
  for (const auto& [object, reals] : reduced)
    if (object->site) objects[shadows.find(object->site->result())] = object;
  Builder b(module, nullptr);
  const auto addWithin = [&](const auto& self, Block* block) -> void {
    Values endingHere;
    b.rewrite(block, [&](Op* op) {
      for (Block* nested : op->blocks) self(self, nested);
      block->append(op);
      if (const Delete* release = op->as<Delete>(); release && isReduced(release->address()))
        b.create<EndReduction>(shadows.find(release->address()));
      const Allocate* shadow = op->as<Allocate>();
      const Object* object = shadow ? objects.lookup(op->result()) : nullptr;
      if (!object) return;
      b.create<BeginReduction>({op->result(), b.mul(shadow->count(), b.size(shadow->size))}, {}, siteOf(object),
                               reduced.lookup(object));
      if (endsWithBlock(object->site)) endingHere.push_back(op->result());
    });
    if (block->parent || block != pointsTo.functions().front()->body)
      b.within(block, [&] {
        for (Value* shadow : endingHere) b.create<EndReduction>(shadow);
      });
  };
  for (const Function* function : pointsTo.functions()) addWithin(addWithin, function->body);
}

} // namespace sgc
