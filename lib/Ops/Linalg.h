// Ops on whole matrices, and loops over their entries.
#pragma once

#include "Ops/Memory.h"

namespace sgc {

// target(i, j) += left(i, j) * right(i, j) for all i and j. With steps of zero, that is any product of a matrix and a
// vector, a dot product or an outer product.
struct Contract final : Op {
  DECLARE_OP;
  OPERAND(0, Size, rows);
  OPERAND(1, Size, columns);
  OPERAND(2, Pointer, targetData);
  OPERAND(3, Offset, targetRowStep);
  OPERAND(4, Offset, targetColumnStep);
  OPERAND(5, Pointer, leftData);
  OPERAND(6, Offset, leftRowStep);
  OPERAND(7, Offset, leftColumnStep);
  OPERAND(8, Pointer, rightData);
  OPERAND(9, Offset, rightRowStep);
  OPERAND(10, Offset, rightColumnStep);
  std::int64_t size = 0;                 // of a real
  bool orZero = false;                   // the product is `mul_or_zero`
  std::vector<std::int64_t> interleaved; // in a tile, whether each of the three is
  ATTRIBUTES(size, orZero, interleaved);

  enum Role : std::uint8_t { Target, Left, Right };
  static constexpr Role roles[] = {Target, Left, Right}, factors[] = {Left, Right};

  static Contract* create(Builder& b, const MatrixRef& target, const MatrixRef& left, const MatrixRef& right);
  MatrixRef matrix(Role role) const;
  void setMatrix(Role role, const MatrixRef& x);
  bool isInterleaved(Role role) const { return !interleaved.empty() && interleaved[role] != 0; }
  // Appends the loops that it stands for.
  void writeAsLoops(Builder& b) const;

  void declareEffects(Effects& e) const override {
    e.addsTo(matrix(Target)), e.reads(matrix(Left)), e.reads(matrix(Right));
  }
  void forward(Tangents& t) override;
  void reverse(Adjoints& d) override;
};

// The same shape and steps, in other memory.
inline MatrixRef movedTo(Value* pointer, MatrixRef x) { return x.pointer = pointer, x; }
Value* entryAt(Builder& b, const MatrixRef& x, Value* i, Value* j);
// The lowest entry that a matrix reaches, counted from its pointer, and how many lie from there up to its highest.
std::pair<Value*, Value*> spanOf(Builder& b, const MatrixRef& x);
// Allocates contiguous memory for the distinct entries of `x`.
MatrixRef allocateLike(Builder& b, const MatrixRef& x, Region region);
// Appends loops that store or add each entry of `from` into `to`, which was allocated like it or the reverse.
void transferEntries(Builder& b, const MatrixRef& from, const MatrixRef& to, Access::Mode mode);

} // namespace sgc
