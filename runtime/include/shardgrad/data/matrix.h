// The type of a Jacobian or a Hessian.
#pragma once

#include <cstddef>
#include <vector>

namespace shardgrad {

/// Doubles, row after row.
class Matrix {
public:
  Matrix() = default;
  /// Of zeros.
  Matrix(std::size_t rows, std::size_t cols) : rows_(rows), cols_(cols), entries_(rows * cols) {}

  std::size_t rows() const { return rows_; }
  std::size_t cols() const { return cols_; }
  double& operator()(std::size_t i, std::size_t j) { return entries_[i * cols_ + j]; }
  double operator()(std::size_t i, std::size_t j) const { return entries_[i * cols_ + j]; }
  double* data() { return entries_.data(); }
  const double* data() const { return entries_.data(); }

private:
  std::size_t rows_ = 0, cols_ = 0;
  std::vector<double> entries_;
};

} // namespace shardgrad
