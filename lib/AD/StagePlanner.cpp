#include "AD/StagePlanner.h"

#include "Analysis/Aliasing.h"
#include "Analysis/Placement.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// The sums of a stage that may get a cotangent: those that reach something other than a stop_gradient.
unsigned countSeededSums(const Stage* stage, const Activity& activity) {
  if (stage->sums().size() == 1) return activity.isActive(stage->sums()[0]) ? 1 : 0;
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

// Whether an op of a body changes anything but the body's own memory.
bool hasEffect(const Op* op, const BodyContents& contents, const PointsTo& pointsTo) {
  const auto isOthers = [&](const Value* pointer) {
    return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return !contents.makes(place.object); });
  };
  if (endsInThrow(op->parent)) return false;
  const ForeignCall* call = op->as<ForeignCall>();
  if (!call) return op->is<CustomRule>() || llvm::any_of(op->writtenPointers(), isOthers);
  return !call->traits().isDeterministic() || llvm::any_of(call->handed(), [&](const HandedArgument& each) {
    return each.isWritable() && isOthers(each.value);
  });
}

// The elements of the entry point's result, if they can be no others.
const Object* elementsOfResult(const PointsTo& pointsTo) {
  const std::vector<Op*>& ops = pointsTo.functions().front()->body->ops;
  const auto delivery = llvm::find_if(ops, [](const Op* op) { return op->is<Deliver>(); });
  const Places result = delivery == ops.end() ? Places() : pointsTo.of((*delivery)->as<Deliver>()->object());
  const Cell* first = result.size() == 1 && !result[0].object->isRepointed(0) ? PointsTo::cellAt(result[0]) : nullptr;
  return first && first->targets.size() == 1 && first->targets[0].object->isAdopted() ? first->targets[0].object
                                                                                      : nullptr;
}

bool givesResult(const Stage* stage, const BodyContents& contents, const PointsTo& pointsTo, const Activity& activity) {
  const Object* result = elementsOfResult(pointsTo);
  if (!result || stage->parent != pointsTo.functions().front()->body || stage->raised ||
      stage->schedule != Schedule::chunks)
    return false;
  const auto isWrittenByIt = [&](const auto& cell) {
    return llvm::all_of(cell.second.writers, [&](const Op* writer) { return isInside(writer->parent, stage); });
  };
  const auto readsOtherShards = [&](const Access& access) {
    return activity.at(access.pointer) && llvm::any_of(pointsTo.of(access.pointer), [&](Place place) {
             const Object* object = place.object;
             return object != result && activity.hasShadow(object) && !isReplicated(object) && !contents.makes(object);
           });
  };
  return !result->cells.empty() && llvm::all_of(result->cells, isWrittenByIt) && !contents.anyOp([&](const Op* op) {
    return op->is<Primitive>() || llvm::any_of(op->effects().accesses, readsOtherShards);
  });
}

// A function that needs a rule may be dear, so it runs twice only to spare a loop from saving. Its arguments must be
// made anew or never change, and not be on the heap, which a tile can hand on only if it saves.
bool isWorthRepeating(const CustomRule* rule, const Stage* stage, const PointsTo& pointsTo) {
  bool suits = rule->repeatable && anyOp(stage->body(), [](const Op* op) { return op->is<Loop>(); });
  const auto check = [&](const Object& object) {
    suits &= object.origin == Object::Parameter ||
             (object.site && !isOnHeap(object.site) && isInside(object.site->parent, stage));
  };
  for (const HandedArgument& argument : rule->handed()) {
    for (const Place place : pointsTo.of(argument.value)) check(*place.object);
    pointsTo.forEachReachable(argument.value, argument.bytes, [&](const Object&, const Cell& cell) {
      for (const Place target : cell.targets) check(*target.object);
    });
  }
  return suits;
}

// Whether the sum goes on to a logarithm or a division. Those give a huge sum a tiny cotangent, and the reverse.
bool isScaledByItself(const Stage* stage) {
  llvm::DenseSet<const Value*> reached(stage->sums().begin(), stage->sums().end());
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
  if (op->is<ForeignCall, Guard>()) return false;
  if (op->is<Message>()) return true; // it may on the other rank
  if (op->is<Allocation, Primitive>()) return activity.hasShadow(op->result());
  return llvm::any_of(op->results, [&](const Value* result) { return activity.isActive(result); }) ||
         llvm::any_of(op->writtenPointers(), [&](const Value* pointer) { return activity.hasShadow(pointer); });
}

StagePlanner::StagePlanner(Module& module, const PointsTo& pointsTo, const Activity& activity, Reloading& reloading,
                           bool mayFuse)
    : module(module), pointsTo(pointsTo), activity(activity), reloading(reloading),
      parameters(pointsTo.functions().front()->body->arguments) {
  pointsTo.forEach<Stage>([&](const Stage* stage) { plan(stage, mayFuse); });
}

// A parameter's site is its position, which is how the generated interface names its reduction.
std::int64_t StagePlanner::siteOf(const Object* object) const {
  for (const auto [position, parameter] : llvm::enumerate(parameters))
    if (pointsTo.of(parameter).front().object == object) return static_cast<std::int64_t>(position);
  return static_cast<std::int64_t>(parameters.size() + object->id);
}

// Lists the replicated shadows that the adjoint adds to. Returns whether it uses the shadows of elements too.
bool StagePlanner::findReductions(const BodyContents& contents, StagePlan& plan) {
  bool usesShards = false;
  const auto reads = [&](const Object* object, unsigned reals) {
    if (!activity.hasShadow(object)) return;
    if (!isReplicated(object)) {
      usesShards |= !contents.makes(object);
      return;
    }
    reduced[object] |= reals;
    if (!llvm::is_contained(plan.sites, siteOf(object))) plan.sites.push_back(siteOf(object));
  };
  contents.forEachOp([&](const Op* op) {
    for (const Access& access : op->effects().accesses)
      for (const Place place : access.type.isReal() && activity.at(access.pointer) && !addsDirectly(op, access.pointer)
                                   ? pointsTo.of(access.pointer)
                                   : Places())
        if (access.mode == Access::Read) reads(place.object, realsOf(access.type));
        else usesShards |= !contents.makes(place.object);
    if (const Primitive* primitive = op->as<Primitive>())
      for (const HandedArgument& argument : primitive->handed())
        pointsTo.forEachReachable(argument.value, argument.bytes,
                                  [&](const Object& object, const Cell&) { reads(&object, Doubles | Floats); });
  });
  return usesShards;
}

void StagePlanner::plan(const Stage* stage, bool mayFuse) {
  const BodyContents contents(stage);
  StagePlan& plan = plans[stage];
  const auto touches = [&](const Op* op) { return touchesDerivative(op, activity); };
  if (!touches(stage) && !contents.anyOp(touches)) return;
  if (stage->schedule == Schedule::blocks) return planBlocks(stage, plan);
  const bool usesShards = findReductions(contents, plan);
  plan.givesResult = givesResult(stage, contents, pointsTo, activity);
  plan.joinsSeeds = !stage->raised && keepsOwnCotangents(pointsTo.functions().front());

  const bool runsOnce = contents.anyOp([&](const Op* op) { return hasEffect(op, contents, pointsTo); });
  const bool hasFloats = contents.anyOp([&](const Op* op) {
    return llvm::any_of(op->operands, [&](Value* x) { return x->type == Scalar::F32 && activity.isActive(x); });
  });
  if (!runsOnce) plan.lowestExponent = hasFloats ? -90 : -900;

  // A custom rule need not be linear, and a body that cannot run again cannot try another seed. A nested stage has no
  // copies of its own to scale.
  const bool hasRule =
      contents.anyOp([&](const Op* op) { return op->is<CustomRule>() && activity.hasShadow(op->result()); });
  const bool needsTrueSeed =
      usesShards || hasRule || stage->isNested() || plan.joinsSeeds || (runsOnce && isScaledByItself(stage));
  const bool keepsCopyEachIteration = !plan.sites.empty() && isInLoop(stage->parent);
  if (mayFuse && countSeededSums(stage, activity) == 1 && !needsTrueSeed && !keepsCopyEachIteration) {
    plan.kind = StagePlan::Fuse;
  } else if (mayFuse && canRecompute(stage)) {
    plan.kind = StagePlan::Recompute;
    contents.forEachOp([&](const Op* op) {
      for (Value* pointer : op->readPointers())
        if (!isAllocation(rootOf(pointer)) || !isInside(rootOf(pointer), stage)) reloading.keep(op, pointer);
    });
  } else {
    plan.kind = StagePlan::Save;
  }
  if (plan.kind != StagePlan::Save) reloading.fuse(stage->body());
}

void StagePlanner::planBlocks(const Stage* stage, StagePlan& plan) {
  plan.kind = StagePlan::Save;
  const SharedReads& reads = sharedReads.emplace_back(module, pointsTo, activity, stage, isReplicated);
  directReads.insert(reads.direct().begin(), reads.direct().end());
  if (!reads.obstacle()) findReductions(BodyContents(stage), plan);
}

void StagePlanner::addSchedules(Diagnostics& diagnostics) const {
  for (const SharedReads& reads : sharedReads) reads.addSchedule(diagnostics);
}

bool StagePlanner::canRecompute(const Stage* stage) const {
  const bool isTooHeavy = stage->schedule != Schedule::chunks;
  return !isTooHeavy && !stage->saves &&
         !anyOp(stage->body(), [&](const Op* op) { return !endsInThrow(op->parent) && !mayRunAgain(op, stage); });
}

bool StagePlanner::mayRunAgain(const Op* op, const Stage* stage) const {
  const auto isOwn = [&](const Value* pointer) {
    return llvm::all_of(pointsTo.of(pointer),
                        [&](Place place) { return place.object->site && isInside(place.object->site->parent, stage); });
  };
  if (op->is<ForeignCall>()) return traitsOf(op).isDeterministic() && llvm::all_of(op->operands, isOwn);
  if (op->is<RequireData>()) return true;
  if (const CustomRule* rule = op->as<CustomRule>()) return isWorthRepeating(rule, stage, pointsTo);
  if (op->effect() == Effect::Ordered || op->is<Adopt>()) return false;
  return llvm::all_of(op->effects().accesses, [&](const Access& access) {
    if (isOwn(access.pointer)) return true;
    if (access.mode == Access::Read) return reloading.isUnchanged(op, access.pointer);
    // The second run leaves out what writes the results.
    const bool storesResult =
        access.mode == Access::Write && !access.type.isPointer() && !isInside(rootOf(access.pointer), stage);
    return storesResult || stage->addsToTotals || (stage->addsToSums && access.mode == Access::Add);
  });
}

bool StagePlanner::isReduced(const Value* pointer) const {
  return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return reduced.contains(place.object); });
}

void StagePlanner::addReductions(const Shadows& shadows) const {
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
    if (block != pointsTo.functions().front()->body)
      b.within(block, [&] {
        for (Value* shadow : endingHere) b.create<EndReduction>(shadow);
      });
  };
  for (const Function* function : pointsTo.functions()) addWithin(addWithin, function->body);
}

} // namespace sgc
