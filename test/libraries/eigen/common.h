#pragma once

#include "../../language/case_entries.h"

#include <Eigen/Core>

/// Entries that all depend on `x`, with a full rank and no two singular values alike.
template <class Matrix = Eigen::MatrixXd> Matrix filled(const Vector& x, int rows, int columns) {
  Matrix a(rows, columns);
  for (int j = 0; j < columns; ++j)
    for (int i = 0; i < rows; ++i)
      a(i, j) = static_cast<typename Matrix::Scalar>(0.3 * std::sin(x[(i + 2 * j) % 6] + i * j + j) +
                                                     (i == (j + 1) % rows ? 2 + 0.1 * j : 0));
  return a;
}

/// Zero at both test points, but with derivatives there. As it is not inline, the generated code is compiled with
/// the tests, and so Eigen's templates only once.
// NOLINTNEXTLINE(misc-definitions-in-headers)
double zero_with_slope(const Vector& x, int k) {
  return x[k % 6] - (x[0] > 0 ? std::array{0.71, -1.33, 0.93, 1.62, -0.41, 0.27}
                              : std::array{-0.63, 0.83, 1.21, -0.37, 1.43, -1.17})[k % 6];
}

/// Only the lower triangle is symmetric and positive definite. The rest must be left unread.
inline Eigen::MatrixXd positive_below(const Vector& x, int n) {
  Eigen::MatrixXd a = filled(x, n, n) * 0.1;
  a.diagonal().array() += Eigen::ArrayXd::LinSpaced(n, 3, 2);
  return a;
}

template <class Matrix> double digest_of(const Matrix& a) {
  double total = 0;
  for (int j = 0; j < a.cols(); ++j)
    for (int i = 0; i < a.rows(); ++i) total += std::sin(a(i, j) * (0.5 + 0.03 * i + 0.02 * j));
  return total;
}
