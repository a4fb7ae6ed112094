// A `contract` op in a loop has three indices. If each of its operands stays still along another one, it is a product
// of two matrices, which reuses what it loads. The loop stays for small sizes, and for operands that overlap.
#include "Target/Simd/Passes.h"
#include "Transforms/Loops/LoopNest.h"

namespace sgc {
namespace {

constexpr std::int64_t shortestSide = 4, fewestTerms = 1024;

struct Joined {
  std::array<MatrixRef, 3> matrices; // by role
  bool orZero;
};

std::optional<Joined> joinIterations(Builder& b, const Contract* op, const For* loop) {
  if (!op->interleaved.empty() || llvm::any_of(op->operands, [&](Value* x) {
        return x->type.lanes || (!x->type.isPointer() && isInside(x, loop));
      }))
    return std::nullopt;
  const std::array counts{loop->count(), op->rows(), op->columns()};
  std::array<Value*, 3> starts{};
  std::array<std::array<Value*, 3>, 3> steps{};
  std::array<std::ptrdiff_t, 3> still{}; // the index that each operand lacks
  for (const Contract::Role role : Contract::roles) {
    const MatrixRef x = op->matrix(role);
    const auto place = Nest(b, nullptr, loop).address(x.pointer, op->size);
    if (!place) return std::nullopt;
    starts[role] = place->base;
    steps[role] = {place->strides[1], x.rowStep, x.columnStep};
    still[role] = llvm::find_if(steps[role], [](Value* step) { return step->integer() == 0; }) - steps[role].begin();
  }
  if (!std::ranges::is_permutation(still, std::array{0, 1, 2})) return std::nullopt;
  const auto matrix = [&](Contract::Role role, std::ptrdiff_t row, std::ptrdiff_t column) {
    return MatrixRef{starts[role], steps[role][row], steps[role][column],
                     counts[row],  counts[column],   realOfSize(op->size)};
  };
  const auto [depth, column, row] = still;
  return Joined{{matrix(Contract::Target, row, column), matrix(Contract::Left, row, depth),
                 matrix(Contract::Right, depth, column)},
                op->orZero};
}

Value* areApart(Builder& b, const MatrixRef& x, const MatrixRef& y) {
  const auto endsOf = [&](const MatrixRef& matrix) {
    const auto [first, count] = spanOf(b, matrix);
    return std::array{b.index(matrix.pointer, first, matrix.type.size()),
                      b.index(matrix.pointer, b.add(first, count), matrix.type.size())};
  };
  const std::array one = endsOf(x), other = endsOf(y);
  return b.either(b.le(one[1], other[0]), b.le(other[1], one[0]));
}

Value* buildSuits(Builder& b, llvm::ArrayRef<Joined> products) {
  Value *suits = b.boolean(true), *one = b.integer(Scalar::I64, 1);
  for (const Joined& product : products) {
    const MatrixRef& target = product.matrices[Contract::Target];
    Value* terms = b.size(1);
    for (Value* side : {target.rows, target.columns, product.matrices[Contract::Left].columns}) {
      suits = b.both(suits, b.le(b.size(shortestSide), side));
      terms = b.mul(terms, side);
    }
    suits = b.both(b.both(suits, b.le(b.size(fewestTerms), terms)),
                   b.either(b.eq(target.rowStep, one), b.eq(target.columnStep, one)));
    for (const Joined& other : products)
      for (const Contract::Role role : Contract::factors)
        suits = b.both(suits, areApart(b, target, other.matrices[role]));
  }
  return suits;
}

bool join(Builder& b, For* loop) {
  llvm::SmallVector<Joined, 2> products;
  for (const Op* op : loop->body()->ops) {
    if (op->isPure()) continue;
    const auto product = op->is<Contract>() ? joinIterations(b, op->as<Contract>(), loop) : std::nullopt;
    if (!product) return false;
    products.push_back(*product);
  }
  Value* suits = products.empty() || loop->carriedCount() > 0 ? b.boolean(false) : buildSuits(b, products);
  if (suits->integer() == 0) return false;
  suits->nameIfUnnamed("are_large_and_apart");
  b.within(b.createAlternative(suits, loop), [&] {
    for (const auto& [matrices, orZero] : products) {
      const MatrixRef& target = matrices[Contract::Target];
      Op* op = b.create<MultiplyMatrices>({target.rows, target.columns, matrices[Contract::Left].columns}, {},
                                          target.type.size(), orZero);
      for (const MatrixRef& x : matrices) op->operands.append({x.pointer, x.rowStep, x.columnStep});
    }
  });
  return true;
}

} // namespace

bool joinProducts(Module& module, Function& function, Diagnostics& diagnostics) {
  Builder b(module, function.body);
  bool changed = false;
  b.rewriteAll(function.body, [&](Op* op) {
    const auto isProduct = [](const Op* each) { return each->is<Contract>(); };
    const Stage* stage = enclosingStage(b.block);
    // A sparse copy has room for one row at a time.
    const auto isIndexed = [&](const Op* each) {
      Value* target = each->is<Contract>() ? each->as<Contract>()->targetData() : nullptr;
      const ThreadCopy* copy = target ? sourceOf<ThreadCopy>(target) : nullptr;
      return copy && stage && dependsOnIndex(target, stage);
    };
    if (!op->is<For>() || llvm::none_of(op->body()->ops, isProduct) || anyOp(op->body(), isIndexed) ||
        !join(b, op->as<For>()))
      return b.block->append(op);
    diagnostics.remark(op->location, "these loops run as a product of two matrices");
    changed = true;
  });
  return changed;
}

} // namespace sgc
