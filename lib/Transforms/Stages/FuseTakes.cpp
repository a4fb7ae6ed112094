// `take` gives a copy of an element for each index, and so a cotangent for each. If one stage is all that reads them,
// it can do with one for each distinct index, which are often few enough to stay in the cache. Its takes from one
// container, such as those of an edge's two ends, share those.
//
//   copies = Take(xs, indices)              shape = TakeLater(indices)
//   elements = Realign(copies, layout)  =>  plan = PlanDistinct(layout, indices...)
//                                           elements = TakeDistinct(xs, plan.indices)
//   stage i: elements[i]                    stage i: (elements + plan.places[k][i] - i)[i]
#include "Transforms/Passes.h"
#include "Transforms/Stages/DistinctIndices.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

struct Fusion {
  LinearPrimitive *take = nullptr, *realign = nullptr;
  Elements* elements = nullptr;
  Stage* stage = nullptr;
};
// The first has the earliest `realign`, by which time all the takes have run.
using Group = llvm::SmallVector<Fusion, 2>;

// Its element i must be the container's, and nothing outside it may do more with the elements than find an address.
bool findStage(Fusion& found) {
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

std::optional<Fusion> findFusion(const PointsTo& pointsTo, LinearPrimitive* take) {
  Fusion found{take, take->refusal ? nullptr : onlyRealignOf(pointsTo, pointsTo.of(take->result()).front().object)};
  const bool isPossible =
      found.realign && findStage(found) && lastBetween(pointsTo, take->operands, take, found.realign);
  return isPossible ? std::optional(found) : std::nullopt;
}

std::vector<Group> inGroups(const PointsTo& pointsTo, llvm::ArrayRef<Fusion> fusions) {
  std::vector<Group> groups;
  pointsTo.forEachOp([&](const Op* op) {
    const Fusion* next = llvm::find_if(fusions, [&](const Fusion& each) { return each.realign == op; });
    if (next == fusions.end()) return;
    const auto group = llvm::find_if(groups, [&](const Group& each) {
      return each[0].stage == next->stage && each[0].take->operands[0] == next->take->operands[0] &&
             lastBetween(pointsTo, {}, next->take, each[0].realign);
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(*next);
  });
  return groups;
}

void readThroughOffsets(Builder& b, const Fusion& fusion, const DistinctPlan& plan, std::size_t position,
                        Value* width) {
  Block* body = fusion.stage->body();
  Block start;
  llvm::DenseMap<const Value*, Value*> moved;
  b.within(&start, [&] {
    Value* element = body->arguments[0];
    Value* offset = b.mul(b.sub(plan.placeOf(b, element, position), element), width);
    forEachUse(body, [&](Value*& use, Block*) {
      if (rootOf(use) != fusion.elements->result() || isInside(use, fusion.stage)) return;
      Value*& pointer = moved[use];
      use = pointer = pointer ? pointer : b.index(use, offset, fusion.elements->size);
    });
  });
  body->take(body->ops.begin(), start);
}

// The prelude stores it just in front, and it is often a constant.
Value* widthOf(Builder& b, const LinearPrimitive* take) {
  const std::vector<Op*>& ops = take->parent->ops;
  const auto isStore = [&](const Op* op) { return op->is<Store>() && op->operands[0] == take->operands[2]; };
  const auto store = std::find_if(llvm::find(llvm::reverse(ops), take), ops.rend(), isStore);
  return store == ops.rend() ? b.load(take->operands[2], Scalar::U64) : (*store)->as<Store>()->value();
}

void takeDistinct(Builder& b, const Group& group) {
  const LinearPrimitive* first = group[0].take;
  Value* width = widthOf(b, first);
  const DistinctPlan plan(b, group[0].realign->handed(1),
                          llvm::map_to_vector(group, [](const Fusion& each) { return each.take->handed(1); }));
  Value* copies =
      createPrimitive(b, LinearRule::TakeDistinct, {first->handed(0), plan.indices()}, first->resultType)->result();
  copies->pointee = group[0].realign->result()->pointee;
  for (const auto [position, each] : llvm::enumerate(group)) {
    readThroughOffsets(b, each, plan, position, width);
    each.realign->result()->replacement = copies;
  }
}

void fuse(Module& module, const Group& group) {
  Block* block = group[0].take->parent;
  Builder b(module, nullptr, group[0].take->location);
  b.rewrite(block, [&](Op* op) {
    if (op == group[0].realign) takeDistinct(b, group);
    if (llvm::none_of(group, [&](const Fusion& each) { return each.realign == op; })) b.block->append(op);
  });
  for (const Fusion& each : group) {
    each.take->rule = LinearRule::TakeLater;
    each.take->operands.erase(each.take->operands.begin());
    each.take->arguments.erase(each.take->arguments.begin());
  }
  resolveUses(block);
}

} // namespace

bool fuseTakes(Module& module, Function* entry, Diagnostics& diagnostics) {
  if (!anyReachableOp(entry, [](Op* op) { return withRule(op, LinearRule::Take) != nullptr; })) return false;
  const PointsTo pointsTo(entry);
  std::vector<Fusion> fusions;
  pointsTo.forEachOp([&](Op* op) {
    LinearPrimitive* take = withRule(op, LinearRule::Take);
    if (!take) return;
    const std::optional<Fusion> fusion = findFusion(pointsTo, take);
    if (fusion) fusions.push_back(*fusion);
    diagnostics.remark(op->location, fusion ? "fused with the operation that reads it"
                                            : "makes a copy for each index, unless it is an argument of one operation");
  });
  for (const Group& each : inGroups(pointsTo, fusions)) fuse(module, each);
  return !fusions.empty();
}

} // namespace sgc
