// `take` gives a copy of an element for each index, and so a cotangent for each. If one stage is all that reads them,
// it can do with one for each distinct index, which are often few enough to stay in the cache:
//
//   copies = Take(xs, indices)              shape = TakeLater(indices)
//   elements = Realign(copies, layout)  =>  elements = TakeDistinct(xs, indices, layout)
//                                           offsets = OffsetsOfTaken(indices, shape, layout)
//   stage i: elements[i]                    stage i: (elements + offsets[i])[i]
#include "Analysis/PointsTo.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// As in <shardgrad/data/containers.h>.
constexpr std::int64_t countOffset = 8, storageOffset = 16;
constexpr llvm::StringRef offsetsType = "::shardgrad::Sharded<std::ptrdiff_t>";

LinearPrimitive* withRule(Op* op, LinearRule rule) {
  LinearPrimitive* primitive = op->as<LinearPrimitive>();
  return primitive && primitive->rule == rule ? primitive : nullptr;
}

struct Fusion {
  LinearPrimitive *take = nullptr, *realign = nullptr;
  Elements* elements = nullptr;
  Stage* stage = nullptr;
};

class FusionFinder {
public:
  FusionFinder(const PointsTo& pointsTo, LinearPrimitive* take)
      : pointsTo(pointsTo), copies(pointsTo.of(take->result()).front().object), found{take} {}

  std::optional<Fusion> run() {
    if (found.take->refusal || enclosingStage(found.take->parent) || !isHeldOnlyByLocals() || !findRealign() ||
        !findStage() || !argumentsLast())
      return std::nullopt;
    return found;
  }

private:
  bool isCopies(const Place place) const { return place.object == copies; }
  bool leadsToCopies(const Value* pointer) const {
    return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return isCopies(place); });
  }
  bool holdsCopies(const Cell& cell) const {
    return llvm::any_of(cell.targets, [&](Place place) { return isCopies(place); });
  }

  // So no variable can have the result of an earlier run of the op.
  bool isHeldOnlyByLocals() const {
    const auto endsWithRun = [&](const Object& object) {
      for (const Block* block = found.take->parent; endsWithBlock(object.site); block = block->outer()) {
        if (block == object.site->parent) return true;
        if (!block->parent || repeats(block->parent)) break;
      }
      return false;
    };
    return llvm::all_of(pointsTo.objects(), [&](const Object& object) {
      return &object == copies || endsWithRun(object) ||
             llvm::none_of(object.cells, [&](const auto& each) { return holdsCopies(each.second); });
    });
  }

  bool mayUseCopies(const Op* op) const {
    if (op->is<Elements, Varying>()) return leadsToCopies(op->operands[0]);
    if (!op->is<ExternalOp>() || traitsOf(op).shares) return false;
    bool reaches = false;
    for (const HandedArgument& argument : op->as<ExternalOp>()->handed())
      if (argument.bytes != 0)
        pointsTo.forEachReachable(argument.value, argument.bytes,
                                  [&](const Object&, const Cell& cell) { reaches |= holdsCopies(cell); });
    return reaches;
  }

  bool findRealign() {
    llvm::SmallVector<Op*> users;
    pointsTo.forEachOp([&](Op* op) {
      if (mayUseCopies(op)) users.push_back(op);
    });
    found.realign = users.size() == 1 ? withRule(users[0], LinearRule::Realign) : nullptr;
    const Places container = found.realign ? pointsTo.of(found.realign->operands[0]) : Places();
    const Cell* data = container.size() == 1 ? PointsTo::cellAt(container[0]) : nullptr;
    return data && data->targets.size() == 1 && found.realign->parent == found.take->parent &&
           !container[0].object->isRepointed(container[0].offset);
  }

  // Its element i must be the container's, and nothing outside it may do more with the elements than find an address.
  bool findStage() {
    for (Op* op : found.take->parent->ops)
      if (op->is<Elements>() && rootOf(op->as<Elements>()->storage()) == found.realign->result()) {
        if (std::exchange(found.elements, op->as<Elements>())) return false;
      } else if (found.elements && op->is<Stage>() && op->as<Stage>()->placement() == found.realign->operands[1]) {
        if (std::exchange(found.stage, op->as<Stage>())) return false;
      }
    if (!found.stage) return false;
    const auto isElements = [&](Value* use) { return rootOf(use) == found.elements->result(); };
    return llvm::none_of(found.take->parent->yields, isElements) && !anyOp(found.take->parent, [&](const Op* op) {
             if (isInside(op->parent, found.stage) || op->is<Index, Field>()) return false;
             return llvm::any_of(op->operands, isElements) ||
                    (op != found.stage &&
                     llvm::any_of(op->blocks, [&](Block* x) { return llvm::any_of(x->yields, isElements); }));
           });
  }

  bool mayChangeArguments(const Op* op) const {
    const auto isArgument = [&](const Value* pointer) {
      for (const Value* argument : found.take->operands)
        for (const Place x : pointsTo.of(argument))
          for (const Place y : pointsTo.of(pointer))
            if (x.object == y.object || (x.object->isOutside() && y.object->isOutside())) return true;
      return false;
    };
    if (op->is<Call, CustomRule>() || (op->is<ForeignCall>() && !traitsOf(op).contained)) return true;
    if (const ForeignCall* call = op->as<ForeignCall>())
      return llvm::any_of(call->handed(),
                          [&](const HandedArgument& x) { return x.isWritable() && isArgument(x.value); });
    return llvm::any_of(op->writtenPointers(), isArgument) || llvm::any_of(op->blocks, [&](const Block* block) {
             return !endsInThrow(block) && anyOp(block, [&](const Op* inner) { return mayChangeArguments(inner); });
           });
  }

  bool argumentsLast() const {
    const std::vector<Op*>& ops = found.take->parent->ops;
    const auto first = llvm::find(ops, found.take), last = std::find(first, ops.end(), found.realign);
    return last != ops.end() && std::none_of(first, last, [&](const Op* op) { return mayChangeArguments(op); });
  }

  const PointsTo& pointsTo;
  const Object* copies;
  Fusion found;
};

// Appends the offsets, as the elements of a container.
Value* buildOffsets(Builder& b, const Fusion& fusion) {
  const LinearPrimitive *take = fusion.take, *realign = fusion.realign;
  auto* offsets = b.create<LinearPrimitive>({take->operands[1], take->result(), realign->operands[1]},
                                            Type(Scalar::Ptr), LinearRule::OffsetsOfTaken);
  offsets->arguments = {take->arguments[1], realign->arguments[0], realign->arguments[1]};
  offsets->resultType = offsetsType;
  Value* container = offsets->result();
  Value* elements = b.compute<Elements>({b.load(container, Scalar::Ptr), b.field(container, storageOffset),
                                         b.load(b.field(container, countOffset), Scalar::U64)},
                                        Scalar::Ptr, std::int64_t{8});
  elements->name = "offsets";
  return elements;
}

void readThroughOffsets(Builder& b, const Fusion& fusion, Value* offsets) {
  Block* body = fusion.stage->body();
  Block start;
  llvm::DenseMap<const Value*, Value*> moved;
  b.within(&start, [&] {
    Value* offset = b.load(b.index(offsets, body->arguments[0], 8), Scalar::I64);
    forEachUse(body, [&](Value*& use, Block*) {
      if (rootOf(use) != fusion.elements->result() || isInside(use, fusion.stage)) return;
      Value*& pointer = moved[use];
      use = pointer = pointer ? pointer : b.index(use, offset, fusion.elements->size);
    });
  });
  body->take(body->ops.begin(), start);
}

void fuse(Module& module, const Fusion& fusion) {
  LinearPrimitive *take = fusion.take, *realign = fusion.realign;
  Builder b(module, nullptr, take->location);
  b.rewrite(take->parent, [&](Op* op) {
    b.block->append(op);
    if (op == realign) readThroughOffsets(b, fusion, buildOffsets(b, fusion));
  });
  realign->rule = LinearRule::TakeDistinct;
  realign->operands = {take->operands[0], take->operands[1], realign->operands[1]};
  realign->arguments = {take->arguments[0], take->arguments[1], realign->arguments[1]};
  take->rule = LinearRule::TakeLater;
  take->operands.erase(take->operands.begin());
  take->arguments.erase(take->arguments.begin());
}

} // namespace

bool fuseTakes(Module& module, Function* entry, Diagnostics& diagnostics) {
  if (!anyReachableOp(entry, [](Op* op) { return withRule(op, LinearRule::Take) != nullptr; })) return false;
  const PointsTo pointsTo(entry);
  std::vector<Fusion> fusions;
  pointsTo.forEachOp([&](Op* op) {
    LinearPrimitive* take = withRule(op, LinearRule::Take);
    if (!take) return;
    const std::optional<Fusion> fusion = FusionFinder(pointsTo, take).run();
    if (fusion) fusions.push_back(*fusion);
    diagnostics.remark(op->location, fusion ? "fused with the operation that reads it"
                                            : "makes a copy for each index, unless it is an argument of one operation");
  });
  for (const Fusion& each : fusions) fuse(module, each);
  return !fusions.empty();
}

} // namespace sgc
