#include "Ops/MatrixOps.h"

#include "Ops/Builder.h"
#include "Ops/LinearMap.h"

namespace sgc {

DEFINE_OP(MatrixProduct, "matrix_product");
DEFINE_OP(TriangularSolve, "triangular_solve");
DEFINE_OP(DerivativeOrder, "derivative_order");

Matrix MatrixOp::matrix(unsigned position) const {
  return Matrix::from(parts().drop_front(std::size_t{position} * Matrix::operandCount), realOfSize(size));
}

void MatrixOp::declareEffects(Effects& e) const {
  for (const unsigned k : llvm::seq(matrixCount())) k < outputCount() ? e.addsTo(matrix(k)) : e.reads(matrix(k));
}

bool MatrixOp::isWellFormed() const {
  const auto hasRightTypes = [&](unsigned k) {
    const Matrix x = matrix(k);
    return x.pointer->type.isPointer() && x.rows->type == Scalar::U64 && x.columns->type == Scalar::U64 &&
           llvm::all_of(std::array{x.rowStep, x.columnStep, x.below, x.above},
                        [](const Value* each) { return each->type == Scalar::I64; });
  };
  return blocks.empty() && results.empty() && matrixCount() >= 2 &&
         llvm::all_of(llvm::seq(matrixCount()), hasRightTypes);
}

// For when each output has a shadow.
void MatrixOp::appendRule(Derivatives& rules, Adjoints* adjoints, unsigned output) {
  if (output == outputCount()) {
    LinearMap map(*this, rules, adjoints);
    linearize(map);
    map.appendSteps();
  } else if (Value* pointer = matrix(output).pointer; rules.pointsToActive(pointer)) {
    rules.ifShadowed(pointer, [&] { appendRule(rules, adjoints, output + 1); });
  }
}

MatrixProduct* MatrixProduct::create(Builder& b, const Matrix& target, Value* factor, const Matrix& left,
                                     const Matrix& right) {
  auto* product = b.create<MatrixProduct>(Matrix::operandsOf({target, left, right}), {}, target.type.size());
  product->operands.push_back(factor);
  return product;
}

void MatrixProduct::linearize(LinearMap& map) const {
  const Linear sum = map.ofOutput(target());
  if (map.isActive(left())) map.addProduct(sum, factor(), map.ofInput(left()), map.valueOf(right()));
  if (map.isActive(right())) map.addProduct(sum, factor(), map.valueOf(left()), map.ofInput(right()));
}

void MatrixProduct::forward(Tangents& t) {
  MatrixOp::forward(t);
  if (!t.isNonZero(factor())) return;
  t.ifShadowed(target().pointer, [&] {
    create(t.b, target().at(t.shadowOf(target().pointer)), t.of(factor()), left(), right())->orZero = true;
  });
}

// The factor gets the sum of the entries of left * right, each times the target's cotangent.
void MatrixProduct::reverse(Adjoints& d) {
  MatrixOp::reverse(d);
  if (!d.isActive(factor())) return;
  Builder& b = d.b;
  const Matrix c = target();
  const Matrix sum = Matrix::zeros(b, b.size(1), b.size(1), c.type);
  d.ifShadowed(c.pointer, [&] {
    LinearMap map(*this, d, &d);
    const Matrix product{Matrix::zeros(b, c.rows, c.columns, c.type), c.below, c.above};
    const Matrix cotangents = map.ofOutput(c).matrix;
    create(b, product, b.real(c.type, 1), map.valueOf(left()), map.valueOf(right()));
    product.forEachEntry(b, [&](Value* i, Value* j) {
      b.accumulate(sum.pointer, b.binary<MulOrZero>(cotangents.load(b, i, j), product.load(b, i, j)));
    });
  });
  d.add(factor(), b.load(sum.pointer, c.type));
}

TriangularSolve* TriangularSolve::create(Builder& b, const Matrix& x, const Matrix& triangle) {
  return b.create<TriangularSolve>(Matrix::operandsOf({x, triangle}), {}, x.type.size());
}

// t x = b  gives  t dx = db - dt x.
void TriangularSolve::linearize(LinearMap& map) const {
  const Linear dx = map.ofOutput(x());
  if (map.isActive(triangle())) map.addProduct(dx, map.b.real(x().type, -1), map.ofInput(triangle()), map.valueOf(x()));
  map.solve(map.valueOf(triangle()), dx);
}

std::optional<Values> DerivativeOrder::expand(Builder& b) const { return Values{b.integer(result()->type, order)}; }

} // namespace sgc
