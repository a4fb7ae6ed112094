// A Cholesky factorisation of a covariance of 600 sites, row by row, in a vector of rows.
#pragma once

#include "../draws.h"

namespace kriging {

using Vector = std::vector<double>;

struct Data {
  Vector sites;
};

SG_DIFFERENTIABLE inline double objective(const Vector& p, SG_CONST const Data& data) {
  const std::size_t n = data.sites.size();
  std::vector<Vector> factor(n, Vector(n));
  double total = 0;
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      double rest = p[0] * std::exp(-p[1] * std::abs(data.sites[i] - data.sites[j]));
      for (std::size_t k = 0; k < j; ++k) rest -= factor[i][k] * factor[j][k];
      factor[i][j] = j < i ? rest / factor[j][j] : std::sqrt(rest + p[2]);
    }
    total += std::log(factor[i][i]);
  }
  return total;
}

inline Data make_data(int /*scale*/) { return {uniform_vector(1, 600, 0, 30)}; }
inline Vector make_theta(const Data& /*data*/) { return {1.3, 0.4, 0.2}; }

} // namespace kriging
