// The distance from each of 10,000 points to the nearest of 80 centres, in 24 dimensions.
#pragma once

#include "../draws.h"

namespace centres {

using Vector = std::vector<double>;

struct Data {
  Vector points;
  std::size_t dimension;
};

SG_DIFFERENTIABLE inline double objective(const Vector& centres, SG_CONST const Data& data) {
  const std::size_t d = data.dimension;
  double total = 0;
  for (std::size_t point = 0; point < data.points.size() / d; ++point) {
    double nearest = 1e300;
    for (std::size_t centre = 0; centre < centres.size() / d; ++centre) {
      double square = 0;
      for (std::size_t j = 0; j < d; ++j) {
        const double gap = data.points[point * d + j] - centres[centre * d + j];
        square += gap * gap;
      }
      if (square < nearest) nearest = square;
    }
    total += std::sqrt(nearest);
  }
  return total;
}

inline Data make_data(int scale) { return {uniform_vector(1, 240'000UL * scale, -1, 1), 24}; }
inline Vector make_theta(const Data& data) { return uniform_vector(2, 80 * data.dimension, -1, 1); }

} // namespace centres
