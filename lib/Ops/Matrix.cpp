#include "Ops/Matrix.h"

#include "Ops/Builder.h"
#include "Ops/Linalg.h"

namespace sgc {
namespace {

Matrix whole(Builder& b, const MatrixRef& x) {
  Value* all = b.integer(Scalar::I64, Matrix::allDiagonals);
  return {x, all, all};
}

} // namespace

Matrix Matrix::from(llvm::ArrayRef<Value*> operands, Type type) {
  return {{operands[0], operands[3], operands[4], operands[1], operands[2], type}, operands[5], operands[6]};
}

Values Matrix::operandsOf(llvm::ArrayRef<Matrix> matrices) {
  Values all;
  for (const Matrix& each : matrices) llvm::append_range(all, each.operands());
  return all;
}

Matrix Matrix::zeros(Builder& b, Value* rows, Value* columns, Type type) {
  Allocate* memory = b.allocate(Region::block, b.mul(rows, columns), type.size());
  memory->zeroed = true;
  return whole(b, {memory->result(), b.integer(Scalar::I64, 1), b.cast(rows, Scalar::I64), rows, columns, type});
}

Matrix Matrix::block(Builder& b, Value* i, Value* j, Value* height, Value* width) const {
  return whole(b, {address(b, i, j), rowStep, columnStep, height, width, type});
}

Matrix Matrix::lower(Builder& b) const { return {*this, below, b.zero(Scalar::I64)}; }

Matrix Matrix::strictlyLower(Builder& b) const { return {*this, below, b.integer(Scalar::I64, -1)}; }

Matrix Matrix::diagonal(Builder& b) const {
  return whole(b, {pointer, b.add(rowStep, columnStep), b.zero(Scalar::I64), rows, b.size(1), type});
}

Value* Matrix::address(Builder& b, Value* i, Value* j) const { return entryAt(b, *this, i, j); }

Value* Matrix::load(Builder& b, Value* i, Value* j) const { return b.load(address(b, i, j), type); }

void Matrix::forEachEntry(Builder& b, llvm::function_ref<void(Value*, Value*)> visit) const {
  Value *zero = b.zero(Scalar::I64), *height = b.cast(rows, Scalar::I64);
  const auto clamped = [&](Value* row) {
    return b.cast(b.select(b.lt(row, zero), zero, b.select(b.lt(row, height), row, height)), Scalar::U64);
  };
  b.forEach(columns, [&](Value* j) {
    Value* column = b.cast(j, Scalar::I64);
    Value* first = above->integer() == allDiagonals ? b.size(0) : clamped(b.sub(column, above));
    Value* last =
        below->integer() == allDiagonals ? rows : clamped(b.add(b.add(column, below), b.integer(Scalar::I64, 1)));
    b.forEach(b.sub(last, first), [&](Value* k) { visit(b.add(first, k), j); });
  });
}

} // namespace sgc
