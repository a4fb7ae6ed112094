// y ~ N(X beta, sigma), beta ~ N(0, 10), sigma ~ half-N(0, 10)
#pragma once

#include "parameters.h"

#include <shardgrad/distributions.h>

#include <span>

inline double log_prior(double parameter) { return sg::normal_lpdf(parameter, 0, 10); }

/// For many rows: they are sharded, and every rank holds all the parameters.
SG_DIFFERENTIABLE inline double density_by_rows(const ReplicatedParameters& at, SG_CONST const sg::Rows<double>& X,
                                                SG_CONST const sg::Sharded<double>& y) {
  double log_density = 0;
  const double sigma = sg::positive(at.log_sigma, log_density);
  log_density += log_prior(sigma);
  for (const double b : at.beta) log_density += log_prior(b);
  return log_density + sg::map_reduce(sg::zip(X, y), [&](std::span<const double> x, double target) {
           double fitted = 0;
           for (std::size_t j = 0; j < x.size(); ++j) fitted += at.beta[j] * x[j];
           return sg::normal_lpdf(target, fitted, sigma);
         });
}

/// For many features: each coefficient is on the rank that holds its column of X, and so is its gradient.
SG_DIFFERENTIABLE inline double density_by_columns(const ShardedParameters& at,
                                                   SG_CONST const sg::Rows<double>& columns,
                                                   SG_CONST const std::vector<double>& y) {
  double log_density = 0;
  const double sigma = sg::positive(at.log_sigma, log_density);
  log_density += log_prior(sigma) + sg::map_reduce(at.beta, [](double b) { return log_prior(b); });
  const std::vector<double> fitted =
      sg::accumulate(sg::zip(columns, at.beta), std::vector<double>(y.size()),
                     [](std::vector<double>& total, std::span<const double> column, double b) {
                       for (std::size_t i = 0; i < column.size(); ++i) total[i] += b * column[i];
                     });
  return log_density + sg::normal_lpdf(y, fitted, sigma);
}
