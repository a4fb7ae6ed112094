// The derivative of a matrix op, as a list of linear steps. Run in order on tangents, they are its forward rule. Run
// backward and transposed on cotangents, they are its reverse rule. So each rule is written once.
#pragma once

#include "Ops/Matrix.h"

namespace sgc {

// The derivatives of a matrix, or a temporary on the way to them.
struct Linear {
  Matrix matrix;
  Value* primal = nullptr; // null for a temporary

  Linear t() const { return {matrix.t(), primal}; }
  Linear top(Value* count) const { return {matrix.top(count), primal}; }
  Linear block(Builder& b, Value* i, Value* j, Value* height, Value* width) const {
    return {matrix.block(b, i, j, height, width), primal};
  }
  Linear lower(Builder& b) const { return {matrix.lower(b), primal}; }
  Linear strictlyLower(Builder& b) const { return {matrix.strictlyLower(b), primal}; }
  Linear upper(Builder& b) const { return {matrix.upper(b), primal}; }
  Linear strictlyUpper(Builder& b) const { return {matrix.strictlyUpper(b), primal}; }
  Linear diagonal(Builder& b) const { return {matrix.diagonal(b), primal}; }
};

class LinearMap {
public:
  using Weight = std::function<Value*(Value* i, Value* j)>;

  Builder& b;

  // `adjoints` is null in forward mode.
  LinearMap(Op& op, Derivatives& rules, Adjoints* adjoints) : b(rules.b), op(op), rules(rules), adjoints(adjoints) {}

  bool isActive(const Matrix& x) const { return rules.pointsToActive(x.pointer); }
  // The entries as the op leaves them.
  Matrix valueOf(const Matrix& x);
  // A step that reads these is left out if the matrix is data.
  Linear ofInput(const Matrix& x);
  Linear ofOutput(const Matrix& x);
  Linear temporary(Value* rows, Value* columns, Type type) { return {Matrix::zeros(b, rows, columns, type)}; }

  // to += from, over the entries of `from`, each times its weight if there is one.
  void add(const Linear& to, const Linear& from, const Weight& weight = nullptr);
  void scale(const Linear& x, const Weight& weight);
  // to += factor * left * right.
  void addProduct(const Linear& to, Value* factor, const Matrix& left, const Linear& right);
  void addProduct(const Linear& to, Value* factor, const Linear& left, const Matrix& right) {
    addProduct(to.t(), factor, right.t(), left.t());
  }
  // x = inverse(triangle) * x.
  void solve(const Matrix& triangle, const Linear& x);
  // A step that is written out for each mode.
  void addEither(std::function<void()> forward, std::function<void()> transposed);
  // The steps that `addSteps` adds for each index below `count`.
  void repeat(Value* count, std::function<void(Value* index)> addSteps);

  void appendSteps();

private:
  void addStep(const Linear& source, std::function<void(bool isTransposed)> append);

  Op& op;
  Derivatives& rules;
  Adjoints* adjoints;
  std::vector<std::function<void()>> steps;
};

} // namespace sgc
