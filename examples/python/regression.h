#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <stdexcept>

namespace sg = shardgrad;

/// The log density of y ~ N(X beta, sigma), up to a constant.
SG_DIFFERENTIABLE inline double log_likelihood(std::span<const double> beta, double sigma,
                                               SG_CONST const sg::Rows<double>& X,
                                               SG_CONST const sg::Sharded<double>& y) {
  if (beta.size() != X.cols()) throw std::invalid_argument("beta must have a coefficient for each column of X");
  return sg::map_reduce(sg::zip(X, y), [&](std::span<const double> x, double target) {
    double mean = 0;
    for (std::size_t j = 0; j < x.size(); ++j) mean += beta[j] * x[j];
    const double z = (target - mean) / sigma;
    return -0.5 * z * z - std::log(sigma);
  });
}
