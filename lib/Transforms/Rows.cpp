#include "Analysis/Aliasing.h"
#include "Transforms/Nest.h"
#include "Transforms/Transforms.h"

namespace sgc {
namespace {

// Copies in front of `outer` what each of its passes reads from the element's row in a loop over j.
bool copyRowsOf(Builder& b, const Op* outer, const Op* stage) {
  bool changed = false;
  for (const Op* inner : outer->body()->ops) {
    if (!inner->is(Kind::For) || isInside(inner->operands[0], outer)) continue;
    b.rewrite(inner->body(), [&, before = b.block](Op* op) {
      const Op* elements = op->is(Kind::Load) && op->accessType().isReal() && !op->mask() ? elementsOf(op->address()) : nullptr;
      const Type type = elements ? op->accessType() : Type();
      Value* copy = nullptr;
      if (elements && !isInside(elements->parent, stage))
        b.within(before, [&] {
          const auto row = Nest(b, outer, inner).address(op->address(), type.size());
          if (!row || row->strides[0]->integer() != 0) return;
          Value* count = b.select(b.isPositive(outer->operands[0]), inner->operands[0], b.size(0));
          copy = b.create(Kind::Scratch, count, Type(Scalar::Ptr), type.size())->result();
          copy->name = "row";
          b.block = b.createFor(count)->body();
          Value* j = b.cast(b.block->arguments[0], Scalar::I64);
          Value* entry = b.load(b.index(row->base, b.mul(j, row->strides[1]), type.size()), type);
          b.store(b.index(copy, j, type.size()), entry);
        });
      if (copy) op->operands[0] = b.index(copy, inner->body()->arguments[0], type.size());
      b.block->append(op);
      changed |= copy != nullptr;
    });
  }
  return changed;
}

}  // namespace

bool copyReusedRows(Module& module, Function& function) {
  Builder b(module, function.body);
  bool changed = false;
  walk(function.body, [&](const Op* stage) {
    if (stage->is(Kind::Stage))
      b.rewrite(stage->body(), [&](Op* op) {
        if (op->is(Kind::For) && !mayThrow(op)) changed |= copyRowsOf(b, op, stage);
        b.block->append(op);
      });
  });
  return changed;
}

}  // namespace sgc
