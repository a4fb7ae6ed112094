// Logistic regression: 500,000 rows x 50 features. theta = weights[D], bias.
#pragma once
#include <shardgrad/shardgrad.h>

#include <cmath>
#include <span>
#include <vector>

#include "../noise.h"

namespace logreg {
namespace sg = shardgrad;

struct Data {
  sg::Rows<double> X;
  sg::Sharded<double> y; // -1 or +1
};

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const std::vector<double>& theta, SG_CONST const Data& data) {
  const double bias = theta[data.X.cols()];
  return sg::map_reduce(sg::zip(data.X, data.y), [&](std::span<const double> x, double label) {
    double z = bias;
    for (std::size_t j = 0; j < x.size(); ++j) z += theta[j] * x[j];
    return std::log1p(std::exp(-label * z));
  });
}

inline Data make_data(double scale = 1) {
  const std::size_t N = std::llround(500000 * scale), D = 50;
  return {sg::make_rows<double>(N, D,
                                [&](std::size_t i, std::span<double> x) {
                                  for (std::size_t j = 0; j < D; ++j) x[j] = noise::uniform(1, i * D + j);
                                }),
          sg::map(sg::range(N),
                  [&](std::size_t i) { return noise::uniform(1, i * D) > noise::uniform(2, i) ? 1.0 : -1.0; })};
}

inline std::vector<double> make_theta(const Data& data) {
  std::vector<double> theta(data.X.cols() + 1);
  for (std::size_t j = 0; j < theta.size(); ++j) theta[j] = 0.3 * noise::uniform(3, j);
  return theta;
}

} // namespace logreg
