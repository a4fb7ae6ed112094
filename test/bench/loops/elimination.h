// The log-determinant of a matrix of 500 rows, by Gaussian elimination in place.
#pragma once

#include "../draws.h"

namespace elimination {

using Vector = std::vector<double>;

struct Data {
  std::size_t side;
};

SG_DIFFERENTIABLE inline double objective(const Vector& matrix, SG_CONST const Data& data) {
  const std::size_t n = data.side;
  Vector a = matrix;
  double total = 0;
  for (std::size_t pivot = 0; pivot < n; ++pivot) {
    total += std::log(a[pivot * n + pivot]);
    for (std::size_t row = pivot + 1; row < n; ++row) {
      const double factor = a[row * n + pivot] / a[pivot * n + pivot];
      for (std::size_t j = pivot + 1; j < n; ++j) a[row * n + j] -= factor * a[pivot * n + j];
    }
  }
  return total;
}

inline Data make_data(int /*scale*/) { return {500}; }
inline Vector make_theta(const Data& data) {
  Vector matrix = uniform_vector(1, data.side * data.side, -0.1, 0.1);
  for (std::size_t i = 0; i < data.side; ++i) matrix[i * (data.side + 1)] += 5;
  return matrix;
}

} // namespace elimination
