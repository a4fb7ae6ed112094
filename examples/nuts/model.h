// y ~ N(X beta, sigma), beta ~ N(0, 10), sigma ~ half-N(0, 10)
#pragma once

#include "parameters.h"

#include <cmath>
#include <span>

/// The log density of beta and log sigma, up to a constant.
inline double log_posterior(double log_sigma, double residual_squares, double beta_squares, std::size_t rows) {
  const double variance = std::exp(2 * log_sigma);
  const double likelihood = -0.5 * residual_squares / variance - static_cast<double>(rows) * log_sigma;
  const double prior = -0.5 * (beta_squares + variance) / 100;
  return likelihood + prior + log_sigma; // The last term is for the change from sigma to its logarithm.
}

/// For many rows: they are sharded, and every rank holds all the parameters.
SG_DIFFERENTIABLE inline double density_by_rows(const ReplicatedParameters& at, SG_CONST const sg::Rows<double>& X,
                                                SG_CONST const sg::Sharded<double>& y) {
  const double residual_squares = sg::map_reduce(sg::zip(X, y), [&](std::span<const double> x, double target) {
    double residual = target;
    for (std::size_t j = 0; j < x.size(); ++j) residual -= at.beta[j] * x[j];
    return residual * residual;
  });
  double beta_squares = 0;
  for (const double b : at.beta) beta_squares += b * b;
  return log_posterior(at.log_sigma, residual_squares, beta_squares, X.size());
}

/// For many features: each coefficient is on the rank that holds its column of X, and so is its gradient.
SG_DIFFERENTIABLE inline double density_by_columns(const ShardedParameters& at,
                                                   SG_CONST const sg::Rows<double>& columns,
                                                   SG_CONST const std::vector<double>& y) {
  const std::vector<double> fitted =
      sg::accumulate(sg::zip(columns, at.beta), std::vector<double>(y.size()),
                     [](std::vector<double>& total, std::span<const double> column, double b) {
                       for (std::size_t i = 0; i < column.size(); ++i) total[i] += b * column[i];
                     });
  double residual_squares = 0;
  for (std::size_t i = 0; i < y.size(); ++i) residual_squares += (y[i] - fitted[i]) * (y[i] - fitted[i]);
  const double beta_squares = sg::map_reduce(at.beta, [](double b) { return b * b; });
  return log_posterior(at.log_sigma, residual_squares, beta_squares, y.size());
}
