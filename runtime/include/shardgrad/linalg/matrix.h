// Products and triangular solves, for generated code. Large ones run in a BLAS library, on this rank's threads.
#pragma once

#include <shardgrad/support/addresses.h>

#include <cstddef>

namespace shardgrad::detail {

/// x(i, j) is data[i * row_step + j * column_step] if -below <= j - i <= above. The other entries count as zeros, and
/// are neither read nor written.
template <class T> struct Matrix {
  static constexpr std::ptrdiff_t all_diagonals = std::ptrdiff_t{1} << 40;

  T* data;
  std::ptrdiff_t rows, columns, row_step, column_step;
  std::ptrdiff_t below = all_diagonals, above = all_diagonals;

  T& operator()(std::ptrdiff_t i, std::ptrdiff_t j) const { return data[i * row_step + j * column_step]; }
  Matrix t() const { return {data, columns, rows, column_step, row_step, above, below}; }
  Matrix block(std::ptrdiff_t i, std::ptrdiff_t j, std::ptrdiff_t height, std::ptrdiff_t width) const {
    return {data + i * row_step + j * column_step, height, width, row_step, column_step, below + j - i, above + i - j};
  }
};

template <class T>
Matrix<T> matrix(const void* data, std::size_t rows, std::size_t columns, std::ptrdiff_t row_step,
                 std::ptrdiff_t column_step, std::ptrdiff_t below = Matrix<T>::all_diagonals,
                 std::ptrdiff_t above = Matrix<T>::all_diagonals) {
  return {as<T>(data),
          static_cast<std::ptrdiff_t>(rows),
          static_cast<std::ptrdiff_t>(columns),
          row_step,
          column_step,
          below,
          above};
}

/// target += factor * left * right, for float and double. The bits do not depend on the number of threads.
template <class T> void matrix_product(Matrix<T> target, Matrix<T> left, Matrix<T> right, T factor);
/// x = inverse(triangle) * x. If the diagonal is no part of the triangle, it is taken as ones.
template <class T> void triangular_solve(Matrix<T> x, Matrix<T> triangle);

// For derivatives: a zero cancels what is not finite, so that what does not reach the result adds nothing.
template <class T> void matrix_product_or_zero(Matrix<T> target, Matrix<T> left, Matrix<T> right, T factor);
template <class T> void triangular_solve_or_zero(Matrix<T> x, Matrix<T> triangle);

} // namespace shardgrad::detail
