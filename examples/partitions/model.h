#pragma once

#include <shardgrad/shardgrad.h>

#include <span>
#include <vector>

namespace sg = shardgrad;

/// Half the sum of the squared residuals. `w` holds the coefficients and then the intercept.
SG_DIFFERENTIABLE inline double loss(const std::vector<double>& w, SG_CONST const sg::Rows<double>& X,
                                     SG_CONST const sg::Sharded<double>& y) {
  return sg::map_reduce(sg::zip(X, y), [&](std::span<const double> x, double target) {
    double residual = w[x.size()] - target;
    for (std::size_t j = 0; j < x.size(); ++j) residual += w[j] * x[j];
    return 0.5 * residual * residual;
  });
}
