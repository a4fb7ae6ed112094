#include "Transforms/Stages/DistinctIndices.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// Of a Sharded, as in <shardgrad/data/containers.h>.
constexpr std::int64_t countOffset = 8, storageOffset = 16, containerSize = 104;

bool holds(const Cell& cell, const Object* elements) {
  return llvm::any_of(cell.targets, [&](Place place) { return place.object == elements; });
}

// So no variable can have the elements that an earlier run of their op made.
bool isHeldOnlyByLocals(const PointsTo& pointsTo, const Object* elements) {
  const auto endsWithRun = [&](const Object& object) {
    for (const Block* block = elements->site->parent; endsWithBlock(object.site); block = block->outer()) {
      if (block == object.site->parent) return true;
      if (!block->parent || repeats(block->parent)) break;
    }
    return false;
  };
  return llvm::all_of(pointsTo.objects(), [&](const Object& object) {
    return &object == elements || endsWithRun(object) ||
           llvm::none_of(object.cells, [&](const auto& each) { return holds(each.second, elements); });
  });
}

bool mayUse(const PointsTo& pointsTo, const Op* op, const Object* elements) {
  if (op->is<Elements, Varying>())
    return llvm::any_of(pointsTo.of(op->operands[0]), [&](Place place) { return place.object == elements; });
  if (!op->is<ExternalOp>() || traitsOf(op).shares) return false;
  bool reaches = false;
  for (const HandedArgument& argument : op->as<ExternalOp>()->handed())
    if (argument.bytes != 0)
      pointsTo.forEachReachable(argument.value, argument.bytes,
                                [&](const Object&, const Cell& cell) { reaches |= holds(cell, elements); });
  return reaches;
}

bool mayChange(const PointsTo& pointsTo, const Op* op, llvm::ArrayRef<Value*> objects) {
  const auto isAmong = [&](const Value* pointer) {
    for (const Value* object : objects)
      for (const Place x : pointsTo.of(object))
        for (const Place y : pointsTo.of(pointer))
          if (x.object == y.object || (x.object->isOutside() && y.object->isOutside())) return true;
    return false;
  };
  if (op->is<Call, CustomRule>() || (op->is<ForeignCall>() && !traitsOf(op).contained)) return true;
  if (const ForeignCall* call = op->as<ForeignCall>())
    return llvm::any_of(call->handed(), [&](const HandedArgument& x) { return x.isWritable() && isAmong(x.value); });
  // A body may not change what it captures.
  if (op->is<Stage>()) return false;
  return llvm::any_of(op->writtenPointers(), isAmong) || llvm::any_of(op->blocks, [&](const Block* block) {
           return !endsInThrow(block) &&
                  anyOp(block, [&](const Op* inner) { return mayChange(pointsTo, inner, objects); });
         });
}

} // namespace

LinearPrimitive* onlyRealignOf(const PointsTo& pointsTo, const Object* elements) {
  if (enclosingStage(elements->site->parent) || !isHeldOnlyByLocals(pointsTo, elements)) return nullptr;
  llvm::SmallVector<Op*> users;
  pointsTo.forEachOp([&](Op* op) {
    if (mayUse(pointsTo, op, elements)) users.push_back(op);
  });
  LinearPrimitive* realign = users.size() == 1 ? withRule(users[0], LinearRule::Realign) : nullptr;
  const Places container = realign ? pointsTo.of(realign->operands[0]) : Places();
  const Cell* data = container.size() == 1 ? PointsTo::cellAt(container[0]) : nullptr;
  const bool getsNoOthers = data && data->targets.size() == 1 && realign->parent == elements->site->parent &&
                            !container[0].object->isRepointed(container[0].offset);
  return getsNoOthers ? realign : nullptr;
}

bool lastBetween(const PointsTo& pointsTo, llvm::ArrayRef<Value*> objects, const Op* first, const Op* last) {
  const std::vector<Op*>& ops = first->parent->ops;
  const auto from = llvm::find(ops, first), to = std::find(from, ops.end(), last);
  return to != ops.end() && std::none_of(from, to, [&](const Op* op) { return mayChange(pointsTo, op, objects); });
}

HandedArgument hand(Value* object, std::int64_t bytes, llvm::StringRef type, bool holdsShards) {
  return {{.bytes = bytes, .readOnly = true, .type = type, .isRuntimeValue = holdsShards, .holdsShards = holdsShards},
          object};
}

LinearPrimitive* createPrimitive(Builder& b, LinearRule rule, llvm::ArrayRef<HandedArgument> arguments,
                                 llvm::StringRef resultType) {
  auto* op = b.create<LinearPrimitive>(llvm::map_to_vector(arguments, std::mem_fn(&HandedArgument::value)),
                                       Type(Scalar::Ptr), rule);
  op->arguments.assign(arguments.begin(), arguments.end());
  op->resultType = resultType;
  return op;
}

DistinctPlan::DistinctPlan(Builder& b, const HandedArgument& layout, llvm::ArrayRef<HandedArgument> indices) {
  llvm::SmallVector<HandedArgument> arguments{layout};
  llvm::append_range(arguments, indices);
  plan = createPrimitive(b, LinearRule::PlanDistinct, arguments,
                         b.module.keep("::shardgrad::detail::DistinctPlan<" + std::to_string(indices.size()) + ">"));
  plan->result()->name = "plan";
  for (const std::int64_t k : llvm::seq<std::int64_t>(std::ssize(indices))) {
    Value* container = b.field(plan->result(), (k + 1) * containerSize);
    places.push_back(b.compute<Elements>({b.load(container, Scalar::Ptr), b.field(container, storageOffset),
                                          b.load(b.field(container, countOffset), Scalar::U64)},
                                         Scalar::Ptr, std::int64_t{4}));
    places.back()->name = "places";
  }
}

HandedArgument DistinctPlan::whole() const {
  return hand(plan->result(), (std::ssize(places) + 1) * containerSize, plan->resultType, true);
}

HandedArgument DistinctPlan::indices() const {
  return hand(plan->result(), containerSize, "::shardgrad::Sharded<std::size_t>", true);
}

Value* DistinctPlan::placeOf(Builder& b, Value* element, std::size_t position) const {
  return b.cast(b.load(b.index(places[position], element, 4), Scalar::U32), Scalar::U64);
}

} // namespace sgc
