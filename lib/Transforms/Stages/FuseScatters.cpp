// If a `scatter_add` is all that uses what a stage gives, the stage can add to one sum for each distinct index, and
// need not keep a value and a cotangent for each element. That is the transpose of fusing a `take`.
//
//                                           plan = PlanDistinct(layout, indices)
//   values = adopt                          sums = BlankSums(plan)
//   stage i: values[i] = ...            =>  stage i: row = ..., sums[plan.places[0][i]] += row
//   ScatterAdd(Realign(values), indices)    ScatterAdd(sums, plan.indices)
//
// The container of values stays, with no elements, for whatever asks its size.
#include "Transforms/Passes.h"
#include "Transforms/Stages/DistinctIndices.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

constexpr Type real = Scalar::F64;

struct ScatterFusion {
  LinearPrimitive *scatter = nullptr, *realign = nullptr;
  Adopt* values = nullptr;
  NativeCall* allocation = nullptr; // takes the storage, the layout and the width
  Stage* stage = nullptr;
  std::vector<Index*> addresses = {};
  llvm::SmallVector<std::int64_t> parts = {}; // where each field or array of a value starts, and where the last ends

  Value* width() const { return allocation->operands[2]; }
  Value* element() const { return stage->body()->arguments[0]; }
};

// Sums of floats are kept in doubles, and other parts do not start as zero bytes.
bool holdsOnlyDoubles(const Object* object) {
  return object->escaped.empty() && object->allocation()->size % real.size() == 0 &&
         llvm::all_of(object->cells, [](const auto& each) {
           return llvm::all_of(each.second.types, [](Type type) { return type == real; });
         });
}

// As the prelude's `filled_by` writes them.
bool findValues(const PointsTo& pointsTo, ScatterFusion& found) {
  found.realign = withRule(found.scatter->operands[0]->op, LinearRule::Realign);
  const Places container = found.realign ? pointsTo.of(found.realign->operands[0]) : Places();
  const Cell* data = container.size() == 1 ? PointsTo::cellAt(container[0]) : nullptr;
  const Store* store = data && data->writers.size() == 1 ? data->writers[0]->as<Store>() : nullptr;
  found.values = store && store->parent == found.scatter->parent ? store->value()->definedBy<Adopt>() : nullptr;
  if (!found.values) return false;
  for (Op* op : found.values->parent->ops)
    if (NativeCall* call = op->as<NativeCall>();
        call && call->known.constructs && call->operands.size() == 3 && call->operands[0] == found.values->storage())
      found.allocation = call;
  const Object* object = data->targets[0].object;
  llvm::append_range(found.parts, llvm::make_first_range(object->cells));
  found.parts.push_back(found.values->size);
  if (object->cells.size() > 1 && pointsTo.hasInnerRecords(*object)) return false;
  return found.allocation && holdsOnlyDoubles(object) && onlyRealignOf(pointsTo, object) == found.realign;
}

bool isRowStart(const ScatterFusion& fusion, const Value* term) {
  if (const Cast* cast = term->definedBy<Cast>())
    return cast->input()->type.size() == 8 && isRowStart(fusion, cast->input());
  if (fusion.width()->integer() == 1) return term == fusion.element();
  return term->definedBy<Mul>() &&
         std::ranges::is_permutation(term->op->operands, std::array{fusion.element(), fusion.width()});
}

// Appends a position less the start of the element's row. Null unless that is one of its terms.
Value* withinRow(Builder& b, const ScatterFusion& fusion, Value* position) {
  if (isRowStart(fusion, position)) return b.zero(position->type);
  const BinaryOp* sum = position->definedBy<BinaryOp>();
  if (!sum || !sum->is<Add, Sub>()) return nullptr;
  if (Value* left = withinRow(b, fusion, sum->left())) return b.binaryLike(sum, left, sum->right());
  Value* right = sum->is<Add>() ? withinRow(b, fusion, sum->right()) : nullptr;
  return right ? b.add(sum->left(), right) : nullptr;
}

bool findStage(Module& module, ScatterFusion& found) {
  Block discarded;
  Builder b(module, &discarded);
  Value* values = found.values->result();
  const auto isOtherUse = [&](Op* op) {
    if (llvm::any_of(op->blocks, [&](const Block* each) { return llvm::is_contained(each->yields, values); }))
      return true;
    if (!llvm::is_contained(op->operands, values)) return false;
    Stage* stage = enclosingStage(op->parent);
    if (!stage) return !op->is<Store>() || op->as<Store>()->address() == values;
    if (!op->is<Index>() || (found.stage && stage != found.stage)) return true;
    found.stage = stage;
    found.addresses.push_back(op->as<Index>());
    return op->as<Index>()->stride != found.values->size || !withinRow(b, found, op->as<Index>()->position());
  };
  return !anyOp(found.values->parent, isOtherUse) && found.stage && found.stage->parent == found.values->parent &&
         found.stage->schedule == Schedule::chunks && found.stage->placement() == found.allocation->operands[1];
}

// The stage will need them.
bool areIndicesReady(const PointsTo& pointsTo, const ScatterFusion& found) {
  Value* indices = found.scatter->operands[1];
  const Op* holder = splitOffset(indices).first->op;
  const std::vector<Op*>& ops = found.stage->parent->ops;
  return std::find(llvm::find(ops, found.stage), ops.end(), holder) == ops.end() &&
         lastBetween(pointsTo, indices, found.stage, found.scatter);
}

void addRowToSums(Builder& b, const ScatterFusion& fusion, const DistinctPlan& plan, Value* sums) {
  Block* body = fusion.stage->body();
  const std::int64_t size = fusion.values->size;
  const std::optional<std::int64_t> width = fusion.width()->integer();
  Allocate* memory = nullptr;
  b.atStartOf(body, [&] { memory = width == 1 ? b.local(size) : b.allocate(Region::block, fusion.width(), size); });
  memory->layout = fusion.values->layout;
  Value* row = memory->result();
  row->name = "term";
  b.rewriteAll(body, [&](Op* op) {
    if (!llvm::is_contained(fusion.addresses, op)) return b.block->append(op);
    op->result()->replacement = b.index(row, withinRow(b, fusion, op->as<Index>()->position()), size);
  });
  b.within(body, [&] {
    Value* own = b.index(sums, b.mul(plan.placeOf(b, fusion.element(), 0), fusion.width()), size);
    b.forEach(fusion.width(), [&](Value* j) {
      // The analyses tell the entries of an array from the fields of a struct by how they are reached.
      for (const auto [start, end] : llvm::zip(fusion.parts, llvm::drop_begin(fusion.parts)))
        b.forEach(b.size((end - start) / real.size()), [&, offset = start](Value* k) {
          const auto entry = [&](Value* x) { return b.index(b.field(b.index(x, j, size), offset), k, real.size()); };
          b.accumulate(entry(own), b.load(entry(row), real));
        });
    });
  });
  fusion.stage->addsToSums = true;
}

void fuse(Module& module, const ScatterFusion& fusion) {
  LinearPrimitive* scatter = fusion.scatter;
  Builder b(module, nullptr, scatter->location);
  b.rewrite(scatter->parent, [&](Op* op) {
    if (op == fusion.stage) {
      HandedArgument indices = scatter->handed(1), layout = scatter->handed(2);
      const auto [holder, offset] = splitOffset(indices.value);
      indices.value = b.field(holder, offset);
      layout.value = fusion.stage->placement();
      const HandedArgument width = hand(b.local(8)->result(), 8, "std::size_t", false);
      width.value->name = "width";
      b.store(width.value, fusion.width());
      const DistinctPlan plan(b, layout, indices);
      Value* sums =
          createPrimitive(b, LinearRule::BlankSums, {plan.whole(), width, indices}, scatter->resultType)->result();
      Value* first = b.load(sums, Scalar::Ptr);
      first->name = "sums";
      addRowToSums(b, fusion, plan, first);
      scatter->operands = {sums, plan.indices().value, scatter->operands[2]};
      scatter->arguments[1] = plan.indices();
    }
    if (op != fusion.realign) b.block->append(op);
  });
  fusion.allocation->operands[2] = fusion.values->count() = b.size(0);
  resolveUses(scatter->parent);
}

} // namespace

bool fuseScatters(Module& module, Function* entry, Diagnostics& diagnostics) {
  if (!anyReachableOp(entry, [](Op* op) { return withRule(op, LinearRule::ScatterAdd) != nullptr; })) return false;
  const PointsTo pointsTo(entry);
  std::vector<ScatterFusion> fusions;
  pointsTo.forEachOp([&](Op* op) {
    ScatterFusion found{withRule(op, LinearRule::ScatterAdd)};
    if (!found.scatter) return;
    const bool isPossible = !found.scatter->refusal && findValues(pointsTo, found) && findStage(module, found) &&
                            areIndicesReady(pointsTo, found);
    if (isPossible) fusions.push_back(found);
    diagnostics.remark(op->location, isPossible ? "fused with the operation that gives its values"
                                                : "keeps its values, unless they are doubles that a map gives for it "
                                                  "alone, after the indices are made");
  });
  for (const ScatterFusion& each : fusions) fuse(module, each);
  return !fusions.empty();
}

} // namespace sgc
