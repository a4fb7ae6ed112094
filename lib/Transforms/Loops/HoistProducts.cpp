// A layer that is applied to each row of a matrix multiplies its weights by one vector at a time, between other work.
// If the vectors are there beforehand, a loop in front can make all those products, and later becomes one product of
// two matrices.
#include "Analysis/Aliasing.h"
#include "Transforms/Loops/LoopNest.h"
#include "Transforms/Passes.h"

namespace sgc {
namespace {

bool isVector(const MatrixRef& x) { return (x.rowStep->integer() == 0) != (x.columnStep->integer() == 0); }

// One factor must be a vector that moves from one iteration to the next, and the other a matrix that stays still.
bool hoist(Builder& b, Aliasing& aliasing, Contract* product, For* loop) {
  const MatrixRef target = product->matrix(Contract::Target);
  const auto varies = [&](const Value* x) { return !x->type.isPointer() && isInside(x, loop); };
  if (!isVector(target) || product->rows()->integer() == 1 || llvm::any_of(product->operands, varies)) return false;
  llvm::SmallVector<Affine, 2> factors;
  for (const Contract::Role role : Contract::factors) {
    const MatrixRef x = product->matrix(role);
    const auto place = Nest(b, nullptr, loop).address(x.pointer, x.type.size());
    if (!place || isVector(x) == (place->strides[1]->integer() == 0) ||
        aliasing.mayClobber(loop, Access{Access::Read, x.pointer, x.type, nullptr, x}))
      return false;
    // Vectors that all elements share are weights, and a tile does better to take those one at a time.
    const Stage* stage = enclosingStage(product->parent);
    if (stage && isVector(x) && !isInside(rootOf(x.pointer), stage) && !dependsOnIndex(x.pointer, stage)) return false;
    factors.push_back(*place);
  }
  if (isVector(product->matrix(Contract::Left)) == isVector(product->matrix(Contract::Right))) return false;

  const bool isColumn = target.columnStep->integer() == 0;
  const std::int64_t size = target.type.size();
  Value *length = isColumn ? target.rows : target.columns, *count = b.mul(loop->count(), length);
  Value* all = b.allocate(Region::block, count, size)->result();
  all->name = "products";
  const auto resultsOf = [&](Value* iteration) {
    return MatrixRef{b.index(all, b.mul(iteration, length), size),
                     b.integer(Scalar::I64, isColumn ? 1 : 0),
                     b.integer(Scalar::I64, isColumn ? 0 : 1),
                     target.rows,
                     target.columns,
                     target.type};
  };
  b.forEach(count, [&](Value* i) { b.store(b.index(all, i, size), b.zero(target.type)); });
  b.forEach(loop->count(), [&](Value* i) {
    const auto factor = [&](int k) {
      Value* pointer = b.index(factors[k].base, b.mul(b.cast(i, Scalar::I64), factors[k].strides[1]), size);
      return movedTo(pointer, product->matrix(Contract::factors[k]));
    };
    const std::array operands{resultsOf(i), factor(0), factor(1)};
    Contract::create(b, operands[0], operands[1], operands[2])->orZero = product->orZero;
  });
  b.rewrite(loop->body(), [&](Op* op) {
    if (op == product) transferEntries(b, resultsOf(loop->index()), target, Access::Add);
    else b.block->append(op);
  });
  return true;
}

} // namespace

bool hoistProducts(Module& module, Function& function) {
  if (!containsOp<Contract>(function.body)) return false;
  Builder b(module, function.body);
  Aliasing aliasing(function);
  bool changed = false;
  b.rewriteAll(function.body, [&](Op* op) {
    For* loop = op->as<For>();
    const auto isOtherWork = [](const Op* each) { return !each->isPure() && !each->is<Contract>(); };
    if (loop && loop->count()->integer().value_or(4) >= 4 && llvm::any_of(loop->body()->ops, isOtherWork) &&
        !mayThrow(loop) && !containsOp<Checkpoint>(loop->body()))
      for (Op* inner : std::vector(loop->body()->ops))
        if (inner->is<Contract>()) changed |= hoist(b, aliasing, inner->as<Contract>(), loop);
    b.block->append(op);
  });
  return changed;
}

} // namespace sgc
