#include "Target/Simd/Passes.h"
#include "Transforms/Loops/LoopNest.h"

namespace sgc {
namespace {

// Whether the pointer leads to what the element has to itself, and cannot change.
bool isElementsRow(Value* pointer, const Stage* stage) {
  if (const Elements* elements = elementsOf(pointer)) return !isInside(elements->parent, stage);
  const Value* root = rootOf(pointer);
  return !isInside(root, stage) && !root->definedBy<Adopt>() && dependsOnIndex(pointer, stage);
}

Value* copyOf(Builder& b, Value* row, Value* step, Value* count, Type type) {
  Value* copy = b.allocate(Region::block, count, type.size())->result();
  copy->name = "row";
  b.forEach(count, [&](Value* index) {
    Value* j = b.cast(index, Scalar::I64);
    Value* entry = b.load(b.index(row, b.mul(j, step), type.size()), type);
    b.store(b.index(copy, j, type.size()), entry);
  });
  return copy;
}

// Copies in front of `outer` what each of its iterations reads from the element's row in a loop over j.
bool copyRowsOf(Builder& b, const For* outer, const Stage* stage) {
  bool changed = false;
  for (const Op* each : outer->body()->ops) {
    const For* inner = each->as<For>();
    if (!inner || isInside(inner->count(), outer)) continue;
    b.rewrite(inner->body(), [&, before = b.block](Op* op) {
      Load* load = op->as<Load>();
      const Type type = load ? load->type() : Type();
      Value* copy = nullptr;
      if (type.isReal() && !usesLongDouble(load) && !load->mask() && isElementsRow(load->address(), stage))
        b.within(before, [&] {
          const auto row = Nest(b, outer, inner).address(load->address(), type.size());
          if (!row || row->strides[0]->integer() != 0) return;
          copy = copyOf(b, row->base, row->strides[1],
                        b.select(b.isPositive(outer->count()), inner->count(), b.size(0)), type);
        });
      if (copy) load->address() = b.index(copy, inner->index(), type.size());
      b.block->append(op);
      changed |= copy != nullptr;
    });
  }
  return changed;
}

// Copies in front of `outermost` the row that a product reads more than once: in overlapping windows, or in each
// iteration.
bool copyFactorsOf(Builder& b, Op* op, const Op* outermost, const Stage* stage, Value* runs) {
  const auto isKnown = [&](const Value* value) { return !isInside(value, outermost); };
  bool changed = false;
  if (const For* loop = op->as<For>(); loop && isKnown(loop->count()))
    for (Op* inner : loop->body()->ops)
      changed |= copyFactorsOf(b, inner, outermost, stage, b.both(runs, b.isPositive(loop->count())));
  Contract* product = op->as<Contract>();
  if (!product || !isKnown(product->rows()) || !isKnown(product->columns())) return changed;
  for (const Contract::Role role : Contract::factors) {
    const MatrixRef x = product->matrix(role);
    const std::int64_t rowStep = x.rowStep->integer().value_or(-1), step = x.columnStep->integer().value_or(-1);
    const bool isReused = op != outermost || (rowStep > 0 && rowStep <= 4 * step);
    if (!isElementsRow(x.pointer, stage) || !isKnown(x.pointer) || rowStep < 0 || step != 1 || !isReused) continue;
    Value* extent = b.add(b.mul(b.sub(x.rows, b.size(1)), b.size(rowStep)), x.columns);
    Value* reads = b.both(runs, b.both(b.isPositive(x.rows), b.isPositive(x.columns)));
    product->setMatrix(role,
                       movedTo(copyOf(b, x.pointer, x.columnStep, b.select(reads, extent, b.size(0)), x.type), x));
    changed = true;
  }
  return changed;
}

} // namespace

bool copyReusedRows(Module& module, Function& function) {
  Builder b(module, function.body);
  bool changed = false;
  walkEach<Stage>(function.body, [&](const Stage* stage) {
    b.rewrite(stage->body(), [&](Op* op) {
      if (op->is<For>() && !mayThrow(op)) changed |= copyRowsOf(b, op->as<For>(), stage);
      if (!mayThrow(op)) changed |= copyFactorsOf(b, op, op, stage, b.boolean(true));
      b.block->append(op);
    });
  });
  return changed;
}

} // namespace sgc
