#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>

namespace sg = shardgrad;

/// The log density of y ~ N(intercepts[group] + X slopes, sigma), up to a constant.
SG_DIFFERENTIABLE inline double log_likelihood(std::span<const double> intercepts, std::span<const double> slopes,
                                               double sigma, SG_CONST const sg::Rows<double>& X,
                                               const sg::Sharded<int>& groups, SG_CONST const sg::Sharded<double>& y) {
  return sg::map_reduce(sg::zip(X, groups, y), [&](std::span<const double> x, int group, double target) {
    double mean = intercepts[group];
    for (std::size_t j = 0; j < x.size(); ++j) mean += slopes[j] * x[j];
    const double z = (target - mean) / sigma;
    return -0.5 * z * z - std::log(sigma);
  });
}
