// The kinds of argument: counts, sequences and square matrices.
#pragma once

#include <shardgrad/ops/markers.h>

#include <cmath>
#include <concepts>
#include <iterator>
#include <vector>

namespace shardgrad::prelude::statistics {

/// A whole number, which may come as a real, since that is how files hold it. It has no derivative.
class Count {
public:
  template <std::integral Integer> Count(Integer n) : value(static_cast<double>(n)) {}
  template <std::floating_point Real>
  Count(Real n) : value(stop_gradient(static_cast<double>(n))), is_fraction(std::floor(value) != value) {}
  operator double() const { return value; }
  bool is_whole() const { return !is_fraction; }

private:
  double value;
  bool is_fraction = false;
};

template <class T>
concept Sequence = requires(const T& values) {
  std::size(values);
  values[0];
};

/// What a list in braces becomes, and what the transforms return.
using Reals = std::vector<double>;

template <Sequence Values> std::size_t length(const Values& values) {
  return static_cast<std::size_t>(std::size(values));
}

/// A number stands for a sequence of any length.
template <class T> auto item(const T& values, [[maybe_unused]] std::size_t i) {
  if constexpr (Sequence<T>) return values[i];
  else return values;
}

template <Sequence Values> double sum_of(const Values& values) {
  double sum = 0;
  for (std::size_t i = 0; i < length(values); ++i) sum += values[i];
  return sum;
}

template <class T>
concept HasRowsAndColumns = requires(const T& matrix) { matrix(matrix.rows(), matrix.cols()); };
template <class T>
concept SequenceOfRows = !HasRowsAndColumns<T> && requires(const T& matrix) { matrix[0][0]; };

/// The side of a square matrix. Any type that is neither of the two above holds one row after another.
template <class Matrix> std::size_t side_of(const Matrix& matrix) {
  if constexpr (HasRowsAndColumns<Matrix>) return static_cast<std::size_t>(matrix.rows());
  else if constexpr (SequenceOfRows<Matrix>) return length(matrix);
  else return static_cast<std::size_t>(std::sqrt(static_cast<double>(length(matrix))));
}

template <class Matrix> bool is_square(const Matrix& matrix) {
  const std::size_t side = side_of(matrix);
  if constexpr (HasRowsAndColumns<Matrix>) {
    return static_cast<std::size_t>(matrix.cols()) == side;
  } else if constexpr (SequenceOfRows<Matrix>) {
    std::size_t uneven = 0;
    for (std::size_t i = 0; i < side; ++i) uneven += length(matrix[i]) != side;
    return uneven == 0;
  } else {
    return length(matrix) == side * side;
  }
}

template <class Matrix> double entry(const Matrix& matrix, std::size_t i, std::size_t j) {
  if constexpr (HasRowsAndColumns<Matrix>) return matrix(i, j);
  else if constexpr (SequenceOfRows<Matrix>) return matrix[i][j];
  else return matrix[i * side_of(matrix) + j];
}

} // namespace shardgrad::prelude::statistics
