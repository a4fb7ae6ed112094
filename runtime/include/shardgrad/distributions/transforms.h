// Maps from free reals to constrained parameters. Each adds the log of its Jacobian to `log_density`.
#pragma once

#include <shardgrad/distributions/bounded.h>

namespace shardgrad::prelude::statistics {

/// log(1 - tanh(u)^2)
inline double log_tanh_slope(double u) { return 2 * ln2 + log_logistic_slope(2 * u); }

inline namespace exported {

template <std::floating_point Real> double positive(double u, Real& log_density) {
  log_density += static_cast<Real>(u);
  return std::exp(u);
}

template <std::floating_point Real> double lower_bounded(double u, double lower, Real& log_density) {
  Check("lower_bounded").finite("the bound", lower);
  return lower + positive(u, log_density);
}

template <std::floating_point Real> double upper_bounded(double u, double upper, Real& log_density) {
  Check("upper_bounded").finite("the bound", upper);
  return upper - positive(u, log_density);
}

template <std::floating_point Real> double bounded(double u, double lower, double upper, Real& log_density) {
  const double width = width_of(Check("bounded"), lower, upper);
  log_density += static_cast<Real>(std::log(width) + log_logistic_slope(u));
  const double from_nearer = width * inv_logit(folded_down(u));
  return choose(u > 0, upper - from_nearer, lower + from_nearer);
}

template <std::floating_point Real> double correlation(double u, Real& log_density) {
  log_density += static_cast<Real>(log_tanh_slope(u));
  return std::tanh(u);
}

template <Sequence Free = Reals, std::floating_point Real> Reals ordered(const Free& u, Real& log_density) {
  Reals x(length(u));
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = i == 0 ? u[i] : x[i - 1] + positive(u[i], log_density);
  return x;
}

template <Sequence Free = Reals, std::floating_point Real> Reals positive_ordered(const Free& u, Real& log_density) {
  Reals x(length(u));
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = (i == 0 ? 0 : x[i - 1]) + positive(u[i], log_density);
  return x;
}

/// Breaks a stick, so K - 1 reals give K probabilities, and zeros give equal ones.
template <Sequence Free = Reals, std::floating_point Real> Reals simplex(const Free& u, Real& log_density) {
  const std::size_t breaks = length(u);
  Reals x(breaks + 1);
  double log_stick = 0;
  for (std::size_t i = 0; i < breaks; ++i) {
    const double logit = u[i] - std::log(static_cast<double>(breaks - i));
    const double log_piece = log_stick + log_inv_logit(logit), log_kept = log_inv_logit(-logit);
    x[i] = std::exp(log_piece);
    log_density += static_cast<Real>(log_piece + log_kept);
    log_stick += log_kept;
  }
  x[breaks] = std::exp(log_stick);
  return x;
}

/// K (K - 1) / 2 reals, row by row, give the K by K Cholesky factor of a correlation matrix, also row by row.
template <Sequence Free = Reals, std::floating_point Real> Reals cholesky_corr(const Free& u, Real& log_density) {
  std::size_t side = 1;
  while (side * (side - 1) / 2 < length(u)) ++side;
  Check("cholesky_corr").shape(side * (side - 1) / 2 == length(u), "u must have K (K - 1) / 2 entries");
  Reals factor(side * side);
  for (std::size_t i = 0; i < side; ++i) {
    double log_left = 0; // of the row's length
    for (std::size_t j = 0; j < i; ++j) {
      const double free = u[i * (i - 1) / 2 + j], log_slope = log_tanh_slope(free);
      factor[i * side + j] = std::tanh(free) * std::exp(log_left);
      log_density += static_cast<Real>(log_slope + log_left);
      log_left += log_slope / 2;
    }
    factor[i * side + i] = std::exp(log_left);
  }
  return factor;
}

} // namespace exported

} // namespace shardgrad::prelude::statistics
