#include "Analysis/Aliasing.h"
#include "Transforms/Nest.h"
#include "Transforms/Transforms.h"

namespace sgc {
namespace {

Value* copyOf(Builder& b, Value* row, Value* step, Value* count, Type type) {
  Value* copy = b.create(Kind::Scratch, count, Type(Scalar::Ptr), type.size())->result();
  copy->name = "row";
  b.within(b.createFor(count)->body(), [&] {
    Value* j = b.cast(b.block->arguments[0], Scalar::I64);
    Value* entry = b.load(b.index(row, b.mul(j, step), type.size()), type);
    b.store(b.index(copy, j, type.size()), entry);
  });
  return copy;
}

// Copies in front of `outer` what each of its passes reads from the element's row in a loop over j.
bool copyRowsOf(Builder& b, const Op* outer, const Op* stage) {
  bool changed = false;
  for (const Op* inner : outer->body()->ops) {
    if (!inner->is(Kind::For) || isInside(inner->operands[0], outer)) continue;
    b.rewrite(inner->body(), [&, before = b.block](Op* op) {
      const Op* elements =
          op->is(Kind::Load) && op->accessType().isReal() && !op->mask() ? elementsOf(op->address()) : nullptr;
      const Type type = elements ? op->accessType() : Type();
      Value* copy = nullptr;
      if (elements && !isInside(elements->parent, stage))
        b.within(before, [&] {
          const auto row = Nest(b, outer, inner).address(op->address(), type.size());
          if (!row || row->strides[0]->integer() != 0) return;
          copy = copyOf(b, row->base, row->strides[1],
                        b.select(b.isPositive(outer->operands[0]), inner->operands[0], b.size(0)), type);
        });
      if (copy) op->operands[0] = b.index(copy, inner->body()->arguments[0], type.size());
      b.block->append(op);
      changed |= copy != nullptr;
    });
  }
  return changed;
}

// Copies in front of `outermost` the row that a product reads more than once: in overlapping windows, or in each pass.
bool copyFactorsOf(Builder& b, Op* op, const Op* outermost, Value* runs) {
  const auto isKnown = [&](const Value* value) { return !isInside(value, outermost); };
  bool changed = false;
  if (op->is(Kind::For) && isKnown(op->operands[0]))
    for (Op* inner : op->body()->ops)
      changed |= copyFactorsOf(b, inner, outermost, b.binary(Kind::And, runs, b.isPositive(op->operands[0])));
  if (!op->is(Kind::Contract) || !isKnown(op->operands[0]) || !isKnown(op->operands[1])) return changed;
  for (const unsigned position : {ContractLeft, ContractRight}) {
    Value*& row = op->operands[position];
    const std::int64_t rowStep = op->operands[position + 1]->integer().value_or(-1),
                       step = op->operands[position + 2]->integer().value_or(-1);
    const bool isReused = op != outermost || (rowStep > 0 && rowStep <= 4 * step);
    if (!elementsOf(row) || !isKnown(row) || rowStep < 0 || step != 1 || !isReused) continue;
    Value* extent = b.add(b.mul(b.sub(op->operands[0], b.size(1)), b.size(rowStep)), op->operands[1]);
    Value* reads =
        b.binary(Kind::And, runs, b.binary(Kind::And, b.isPositive(op->operands[0]), b.isPositive(op->operands[1])));
    row = copyOf(b, row, b.integer(Scalar::I64, 1), b.select(reads, extent, b.size(0)), realOfSize(op->imm));
    changed = true;
  }
  return changed;
}

} // namespace

bool copyReusedRows(Module& module, Function& function) {
  Builder b(module, function.body);
  bool changed = false;
  walk(function.body, [&](const Op* stage) {
    if (stage->is(Kind::Stage))
      b.rewrite(stage->body(), [&](Op* op) {
        if (op->is(Kind::For) && !mayThrow(op)) changed |= copyRowsOf(b, op, stage);
        if (!mayThrow(op)) changed |= copyFactorsOf(b, op, op, b.boolean(true));
        b.block->append(op);
      });
  });
  return changed;
}

} // namespace sgc
