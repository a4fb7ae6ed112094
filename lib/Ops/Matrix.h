// A matrix as the operands of an op give it.
#pragma once

#include "Ops/Memory.h"

namespace sgc {

// Only the entries with -below <= j - i <= above belong to it. The others count as zeros, and are never written.
struct Matrix : MatrixRef {
  static constexpr unsigned operandCount = 7;
  static constexpr std::int64_t allDiagonals = std::int64_t{1} << 40;

  Value *below, *above;

  static Matrix from(llvm::ArrayRef<Value*> operands, Type type);
  std::array<Value*, operandCount> operands() const {
    return {pointer, rows, columns, rowStep, columnStep, below, above};
  }
  static Values operandsOf(llvm::ArrayRef<Matrix> matrices);
  // Zeros, column by column, that last until the end of the block.
  static Matrix zeros(Builder& b, Value* rows, Value* columns, Type type);

  Matrix at(Value* other) const { return {{other, rowStep, columnStep, rows, columns, type}, below, above}; }
  Matrix t() const { return {{pointer, columnStep, rowStep, columns, rows, type}, above, below}; }
  Matrix top(Value* count) const { return {{pointer, rowStep, columnStep, count, columns, type}, below, above}; }
  Matrix block(Builder& b, Value* i, Value* j, Value* height, Value* width) const; // with no band
  Matrix lower(Builder& b) const;
  Matrix strictlyLower(Builder& b) const;
  Matrix upper(Builder& b) const { return t().lower(b).t(); }
  Matrix strictlyUpper(Builder& b) const { return t().strictlyLower(b).t(); }
  Matrix diagonal(Builder& b) const; // as a column

  Value* address(Builder& b, Value* i, Value* j) const;
  Value* load(Builder& b, Value* i, Value* j) const;
  // Appends loops over its entries.
  void forEachEntry(Builder& b, llvm::function_ref<void(Value* i, Value* j)> visit) const;
};

} // namespace sgc
