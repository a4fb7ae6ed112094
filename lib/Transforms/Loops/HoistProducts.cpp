// A layer that is applied to each row of a matrix multiplies its weights by one vector at a time, between other work.
// If the vectors are there beforehand, a loop of its own can make all those products, and later becomes one product of
// two matrices.
#include "Analysis/Aliasing.h"
#include "Analysis/Footprint.h"
#include "Transforms/Loops/LoopNest.h"
#include "Transforms/Passes.h"

namespace sgc {
namespace {

bool isVector(const MatrixRef& x) { return (x.rowStep->integer() == 0) != (x.columnStep->integer() == 0); }

// Whether it stores zero to each entry of the array, and does nothing else.
bool clears(const Op* op, const Allocate* array) {
  const For* loop = op->as<For>();
  if (!loop || loop->count() != array->count() || !loop->results.empty()) return false;
  const Store* store = loop->body()->ops.empty() ? nullptr : loop->body()->ops.back()->as<Store>();
  return store && !store->mask() && store->value()->isConstant() && store->value()->bits == 0 &&
         store->type().size() == array->size && rootOf(store->address()) == array->result() &&
         Polynomial::offsetOf(store->address()) == Polynomial::of(loop->index()) * array->size &&
         llvm::all_of(llvm::drop_end(loop->body()->ops), [](const Op* each) { return each->isPure(); });
}

class ProductMover {
public:
  ProductMover(Builder& b, Aliasing& aliasing, Contract* product, For* loop)
      : b(b), aliasing(aliasing), product(product), loop(loop), target(product->matrix(Contract::Target)) {}

  // Appends what goes in front of the loop to the builder's block, and what goes behind it to `behind`.
  bool run(Block* behind) {
    if (!findFactors()) return false;
    const auto place = isLastToUseTarget() ? placeOf(target) : std::nullopt;
    if (!place) return makeInFront(), true;
    b.within(behind, [&] { appendProducts([&](Value* i) { return at(*place, i, target); }); });
    std::erase(loop->body()->ops, product);
    return true;
  }

private:
  std::optional<Affine> placeOf(const MatrixRef& x) { return Nest(b, nullptr, loop).address(x.pointer, x.type.size()); }

  MatrixRef at(const Affine& place, Value* iteration, const MatrixRef& shape) {
    Value* offset = b.mul(b.cast(iteration, Scalar::I64), place.strides[1]);
    return movedTo(b.index(place.base, offset, shape.type.size()), shape);
  }

  // One must be a vector that moves from one iteration to the next, and the other a matrix that stays still.
  bool findFactors() {
    const auto varies = [&](const Value* x) { return !x->type.isPointer() && isInside(x, loop); };
    if (!isVector(target) || product->rows()->integer() == 1 || llvm::any_of(product->operands, varies)) return false;
    for (const Contract::Role role : Contract::factors) {
      const MatrixRef x = product->matrix(role);
      const auto place = placeOf(x);
      if (!place || isVector(x) == (place->strides[1]->integer() == 0) ||
          aliasing.mayClobber(loop, Access{Access::Read, x.pointer, x.type, nullptr, x}))
        return false;
      // Vectors that all elements share are weights, and a tile does better to take those one at a time.
      const Stage* stage = enclosingStage(product->parent);
      if (stage && isVector(x) && !isInside(rootOf(x.pointer), stage) && !dependsOnIndex(x.pointer, stage))
        return false;
      factors.push_back(*place);
    }
    return isVector(product->matrix(Contract::Left)) != isVector(product->matrix(Contract::Right));
  }

  // Whether nothing that the loop does after a product reaches its results.
  bool isLastToUseTarget() {
    const Footprint results(product, Access{Access::Add, target.pointer, target.type, nullptr, target});
    bool isPast = false;
    return !anyOp(loop->body(), [&](const Op* op) {
      isPast |= op == product;
      if (op == product || op->isPure() || op->is<For, If>()) return false;
      return !op->is<ScalarAccess, Contract>() || llvm::any_of(op->effects().accesses, [&](const Access& access) {
        return aliasing.mayClobber(product, access) &&
               (isPast || mayMeetInLaterIteration(results, Footprint(op, access), loop));
      });
    });
  }

  void appendProducts(llvm::function_ref<MatrixRef(Value*)> resultsOf) {
    b.forEach(loop->count(), [&](Value* i) {
      const std::array operands{resultsOf(i), at(factors[0], i, product->matrix(Contract::Left)),
                                at(factors[1], i, product->matrix(Contract::Right))};
      Contract::create(b, operands[0], operands[1], operands[2])->orZero = product->orZero;
    });
  }

  // The loop that clears the target, if the iteration has only just made that, and the product fills all of it.
  const Op* clearingOfTarget(const MatrixRef& packed, const Value* length) const {
    const Allocate* array = allocatedIn(Region::block, target.pointer);
    if (!array || !aliasing.isPrivate(target.pointer) || array->count() != length ||
        array->size != target.type.size() || target.rowStep->integer() != packed.rowStep->integer() ||
        target.columnStep->integer() != packed.columnStep->integer())
      return nullptr;
    const auto work = llvm::to_vector(
        llvm::make_filter_range(loop->body()->ops, [&](const Op* op) { return !op->isPure() || op == array; }));
    const auto position = llvm::find(work, product) - work.begin();
    return position >= 2 && work[position - 2] == array && clears(work[position - 1], array) ? work[position - 1]
                                                                                             : nullptr;
  }

  void makeInFront() {
    const bool isColumn = target.columnStep->integer() == 0;
    const std::int64_t size = target.type.size();
    Value *length = isColumn ? target.rows : target.columns, *count = b.mul(loop->count(), length);
    Value* all = b.allocate(Region::block, count, size)->result();
    all->name = "products";
    MatrixRef packed = movedTo(all, target);
    packed.rowStep = b.integer(Scalar::I64, isColumn ? 1 : 0);
    packed.columnStep = b.integer(Scalar::I64, isColumn ? 0 : 1);
    const auto resultsOf = [&](Value* i) { return movedTo(b.index(all, b.mul(i, length), size), packed); };
    b.forEach(count, [&](Value* i) { b.store(b.index(all, i, size), b.zero(target.type)); });
    appendProducts(resultsOf);

    const Op* clearing = clearingOfTarget(packed, length);
    b.rewrite(loop->body(), [&](Op* op) {
      if (clearing && op == target.pointer->op) op->result()->replacement = resultsOf(loop->index()).pointer;
      else if (op == product && !clearing) transferEntries(b, resultsOf(loop->index()), target, Access::Add);
      else if (op != product && op != clearing) b.block->append(op);
    });
  }

  Builder& b;
  Aliasing& aliasing;
  Contract* const product;
  For* const loop;
  const MatrixRef target;
  llvm::SmallVector<Affine, 2> factors;
};

} // namespace

bool hoistProducts(Module& module, Function& function) {
  if (!containsOp<Contract>(function.body)) return false;
  Builder b(module, function.body);
  Aliasing aliasing(function);
  bool changed = false;
  b.rewriteAll(function.body, [&](Op* op) {
    For* loop = op->as<For>();
    Block behind;
    const auto isOtherWork = [](const Op* each) { return !each->isPure() && !each->is<Contract>(); };
    if (loop && loop->count()->integer().value_or(4) >= 4 && llvm::any_of(loop->body()->ops, isOtherWork) &&
        !mayThrow(loop) && !containsOp<Checkpoint>(loop->body()))
      for (Op* inner : std::vector(loop->body()->ops))
        if (inner->is<Contract>()) changed |= ProductMover(b, aliasing, inner->as<Contract>(), loop).run(&behind);
    b.block->append(op);
    b.block->take(b.block->ops.end(), behind);
  });
  resolveUses(function.body);
  return changed;
}

} // namespace sgc
