// Heavy linear algebra, which has rules for whole matrices and runs in a BLAS. Each rule is made of these ops again.
#pragma once

#include "Ops/Matrix.h"

namespace sgc {

class LinearMap;

// Its operands are matrices. It changes the first few, which share no entry with the others.
struct MatrixOp : Op {
  OPERANDS(0, Any, parts);
  std::int64_t size = 0; // of a real

  unsigned matrixCount() const { return operands.size() / Matrix::operandCount; }
  Matrix matrix(unsigned position) const;
  virtual unsigned outputCount() const { return 1; }
  virtual void linearize(LinearMap& map) const = 0;

  void declareEffects(Effects& e) const override;
  void forward(Tangents& t) override { appendRule(t, nullptr); }
  void reverse(Adjoints& d) override { appendRule(d, &d); }
  bool isWellFormed() const final;

private:
  void appendRule(Derivatives& rules, Adjoints* adjoints, unsigned output = 0);
};

// One that is also a step of rules. There a zero cancels what is not finite, as in `mul_or_zero`.
struct MatrixStep : MatrixOp {
  bool orZero = false;
  ATTRIBUTES(size, orZero);
};

// target += factor * left * right.
struct MatrixProduct final : MatrixStep {
  DECLARE_OP;

  static MatrixProduct* create(Builder& b, const Matrix& target, Value* factor, const Matrix& left,
                               const Matrix& right);
  Matrix target() const { return matrix(0); }
  Matrix left() const { return matrix(1); }
  Matrix right() const { return matrix(2); }
  Value* factor() const { return operands.back(); }

  void linearize(LinearMap& map) const override;
  void forward(Tangents& t) override;
  void reverse(Adjoints& d) override;
};

// x = inverse(triangle) * x. If the diagonal is no part of the triangle, it is taken as ones.
struct TriangularSolve final : MatrixStep {
  DECLARE_OP;

  static TriangularSolve* create(Builder& b, const Matrix& x, const Matrix& triangle);
  Matrix x() const { return matrix(0); }
  Matrix triangle() const { return matrix(1); }

  void linearize(LinearMap& map) const override;
};

// The outputs of each, and the matrix `a` that they belong to.
NAMED_ENUM(FactorKind,
           cholesky,   // l: l l' = a, of which the lower triangle counts
           lu,         // packed: l u = a, which is not wide, with a unit l below the diagonal and u on and above it
           qr,         // q, r: q r = a, which is not wide, with q of its shape
           eigenpairs, // values, vectors: of the symmetric a, of which the lower triangle counts
           svd);       // u, values, v: u diag(values) v' = a, with as many values as a has rows or columns

// Its outputs already hold the factors of its last matrix, as data. It gives them their derivatives. So a library
// computes them, with the pivots, the signs and the failures of the plain function.
// An operand after the matrices of `eigenpairs` and `svd` says whether the program may read the vectors.
struct Factors final : MatrixOp {
  DECLARE_OP;
  FactorKind kind = {};
  bool hasTangents = false, hasCotangents = false; // so equal values must be told apart
  bool isUsedSmoothly = false;                     // so the program cannot tell a tiny value from zero
  ATTRIBUTES(size, kind, hasTangents, hasCotangents, isUsedSmoothly);

  // As in runtime/src/linalg/spectra.cpp.
  static double liftedZero(Type type) { return type == Scalar::F32 ? 0x1p-60 : 0x1p-300; }

  bool hasSpectrum() const { return kind == FactorKind::eigenpairs || kind == FactorKind::svd; }
  Matrix values() const { return matrix(kind == FactorKind::svd ? 1 : 0); }
  unsigned outputCount() const override { return matrixCount() - 1; }
  Value* hasVectors() const { return operands.back(); }

  void declareEffects(Effects& e) const override;
  void linearize(LinearMap& map) const override;
  void forward(Tangents& t) override;
  void reverse(Adjoints& d) override;
  std::optional<Values> expand(Builder& b) const override;
};

// Its matrices are a tangent in the basis of some vectors, how it will turn them, one or two sets of those vectors,
// and their values. It rotates the vectors of equal values so that the tangent does not mix them. Differentiated
// again, it leaves them, and its reverse rule only serves the check for rounding.
struct AlignVectors final : MatrixOp {
  DECLARE_OP;
  bool isDifferentiated = false;
  ATTRIBUTES(size, isDifferentiated);

  unsigned outputCount() const override { return matrixCount() - 1; }
  void declareEffects(Effects& e) const override;
  void linearize(LinearMap& map) const override;
  void forward(Tangents& /*t*/) override { isDifferentiated = true; }
  void reverse(Adjoints& d) override;
  std::optional<Values> expand(Builder& b) const override;
};

// How many times it has been differentiated.
struct DerivativeOrder final : Op {
  DECLARE_OP;
  std::int64_t order = 0;
  ATTRIBUTES(order);

  void declareEffects(Effects& /*e*/) const override {}
  void forward(Tangents& /*t*/) override { ++order; }
  void reverse(Adjoints& /*d*/) override { ++order; }
  std::optional<Values> expand(Builder& b) const override;
};

} // namespace sgc
