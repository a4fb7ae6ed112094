// A mixture of 12 Gaussians with full precision factors, over 20,000 points, as plain loops with shared scratch space.
#pragma once

#include "../draws.h"

#include <algorithm>

namespace mixture {

using Vector = std::vector<double>;

struct Data {
  Vector points;
  int count, dimension, components;
};

struct Parameters {
  Vector log_weights, means, factors;
};

SG_DIFFERENTIABLE inline double objective(const Parameters& p, SG_CONST const Data& data) {
  const int d = data.dimension;
  Vector offset(d), score(data.components);
  double total = 0;
  for (int n = 0; n < data.count; ++n) {
    for (int c = 0; c < data.components; ++c) {
      for (int j = 0; j < d; ++j) offset[j] = data.points[n * d + j] - p.means[c * d + j];
      score[c] = p.log_weights[c];
      for (int i = 0; i < d; ++i) {
        double whitened = 0;
        for (int j = 0; j <= i; ++j) whitened += p.factors[(c * d + i) * d + j] * offset[j];
        score[c] -= 0.5 * whitened * whitened;
      }
    }
    const double best = *std::max_element(score.begin(), score.end());
    double density = 0;
    for (const double each : score) density += std::exp(each - best);
    total += best + std::log(density);
  }
  return total;
}

inline Data make_data(int scale) { return {uniform_vector(1, 200'000UL * scale, -2, 2), 20'000 * scale, 10, 12}; }
inline Parameters make_theta(const Data& /*data*/) {
  return {uniform_vector(2, 12, -1, 0), uniform_vector(3, 120, -1, 1), uniform_vector(4, 1200, -0.4, 0.4)};
}

} // namespace mixture
