// Distributions with a lower bound.
#pragma once

#include <shardgrad/distributions/tails.h>

namespace shardgrad::prelude::statistics {

inline double log_gamma_density(double y, double shape, double rate) {
  return shape * std::log(rate) - std::lgamma(shape) + log_power(std::log(y), shape - 1) - rate * y;
}

inline double log_inverse_gamma_density(double y, double shape, double scale) {
  return choose(y == 0, -infinity,
                shape * std::log(scale) - std::lgamma(shape) - (shape + 1) * std::log(y) - scale / y);
}

inline double log_lomax_density(double excess, double scale, double shape) {
  return choose(excess < 0, -infinity, std::log(shape) - std::log(scale) - (shape + 1) * std::log1p(excess / scale));
}

inline double on_positives(Tail tail, double y, double inside) {
  return unless_beyond(tail, y <= 0, y == infinity, inside);
}

inline double log_inverse_gamma_tail(Tail tail, double y, double shape, double scale) {
  return on_positives(tail, y, log_incomplete_gamma(opposite(tail), shape, scale / y));
}

/// For a cumulative hazard that grows in step with y at first, and so has a slope at y = 0.
inline double tail_by_hazard(Tail tail, double y, double hazard) {
  return unless_beyond(tail, tail == Tail::lower ? y <= 0 : y < 0, y == infinity,
                       tail == Tail::upper ? -hazard : log1m_exp(-hazard));
}

inline double tail_by_log_hazard(Tail tail, double log_hazard) {
  return tail == Tail::upper ? -std::exp(log_hazard) : log_inv_cloglog(log_hazard);
}

inline double lognormal_tail(Tail tail, double y, double mu, double sigma) {
  Check("lognormal").number("y", y).finite("mu", mu).positive("sigma", sigma);
  return on_positives(tail, y, log_normal_cdf(mirrored(tail, (std::log(y) - mu) / sigma)));
}

inline double exponential_tail(Tail tail, double y, double beta) {
  Check("exponential").number("y", y).positive("beta", beta);
  return tail_by_hazard(tail, y, beta * y);
}

inline double gamma_tail(Tail tail, double y, double alpha, double beta) {
  Check("gamma").number("y", y).positive("alpha", alpha).positive("beta", beta);
  return on_positives(tail, y, log_incomplete_gamma(tail, alpha, beta * y));
}

inline double chi_square_tail(Tail tail, double y, double nu) {
  Check("chi_square").number("y", y).positive("nu", nu);
  return on_positives(tail, y, log_incomplete_gamma(tail, nu / 2, y / 2));
}

inline double inv_gamma_tail(Tail tail, double y, double alpha, double beta) {
  Check("inv_gamma").number("y", y).positive("alpha", alpha).positive("beta", beta);
  return log_inverse_gamma_tail(tail, y, alpha, beta);
}

inline double inv_chi_square_tail(Tail tail, double y, double nu) {
  Check("inv_chi_square").number("y", y).positive("nu", nu);
  return log_inverse_gamma_tail(tail, y, nu / 2, 0.5);
}

inline double scaled_inv_chi_square_tail(Tail tail, double y, double nu, double s) {
  Check("scaled_inv_chi_square").number("y", y).positive("nu", nu).positive("s", s);
  return log_inverse_gamma_tail(tail, y, nu / 2, nu / 2 * s * s);
}

inline double weibull_tail(Tail tail, double y, double alpha, double sigma) {
  Check("weibull").number("y", y).positive("alpha", alpha).positive("sigma", sigma);
  return on_positives(tail, y, tail_by_log_hazard(tail, alpha * std::log(y / sigma)));
}

inline double frechet_tail(Tail tail, double y, double alpha, double sigma) {
  Check("frechet").number("y", y).positive("alpha", alpha).positive("sigma", sigma);
  return on_positives(tail, y, tail_by_log_hazard(opposite(tail), -alpha * std::log(y / sigma)));
}

inline double rayleigh_tail(Tail tail, double y, double sigma) {
  Check("rayleigh").number("y", y).positive("sigma", sigma);
  return on_positives(tail, y, tail_by_log_hazard(tail, 2 * std::log(y / sigma) - ln2));
}

inline double loglogistic_tail(Tail tail, double y, double alpha, double beta) {
  Check("loglogistic").number("y", y).positive("alpha", alpha).positive("beta", beta);
  return on_positives(tail, y, log_inv_logit(mirrored(tail, beta * std::log(y / alpha))));
}

inline double pareto_tail(Tail tail, double y, double y_min, double alpha) {
  Check("pareto").number("y", y).positive("y_min", y_min).positive("alpha", alpha);
  return tail_by_hazard(tail, y - y_min, alpha * std::log1p((y - y_min) / y_min));
}

inline double pareto_type_2_tail(Tail tail, double y, double mu, double lambda, double alpha) {
  Check("pareto_type_2").number("y", y).finite("mu", mu).positive("lambda", lambda).positive("alpha", alpha);
  return tail_by_hazard(tail, y - mu, alpha * std::log1p((y - mu) / lambda));
}

inline namespace exported {

inline double lognormal_lpdf(double y, double mu, double sigma) {
  Check("lognormal").nonnegative("y", y).finite("mu", mu).positive("sigma", sigma);
  const double log_y = std::log(y), z = (log_y - mu) / sigma;
  return choose(y == 0, -infinity, -log_root_two_pi - std::log(sigma) - log_y - 0.5 * z * z);
}

inline double exponential_lpdf(double y, double beta) {
  Check("exponential").nonnegative("y", y).positive("beta", beta);
  return std::log(beta) - beta * y;
}

inline double gamma_lpdf(double y, double alpha, double beta) {
  Check("gamma").nonnegative("y", y).positive("alpha", alpha).positive("beta", beta);
  return log_gamma_density(y, alpha, beta);
}

inline double chi_square_lpdf(double y, double nu) {
  Check("chi_square").nonnegative("y", y).positive("nu", nu);
  return log_gamma_density(y, nu / 2, 0.5);
}

inline double inv_gamma_lpdf(double y, double alpha, double beta) {
  Check("inv_gamma").nonnegative("y", y).positive("alpha", alpha).positive("beta", beta);
  return log_inverse_gamma_density(y, alpha, beta);
}

inline double inv_chi_square_lpdf(double y, double nu) {
  Check("inv_chi_square").nonnegative("y", y).positive("nu", nu);
  return log_inverse_gamma_density(y, nu / 2, 0.5);
}

inline double scaled_inv_chi_square_lpdf(double y, double nu, double s) {
  Check("scaled_inv_chi_square").nonnegative("y", y).positive("nu", nu).positive("s", s);
  return log_inverse_gamma_density(y, nu / 2, nu / 2 * s * s);
}

inline double weibull_lpdf(double y, double alpha, double sigma) {
  Check("weibull").nonnegative("y", y).positive("alpha", alpha).positive("sigma", sigma);
  const double ratio = y / sigma;
  return std::log(alpha) - std::log(sigma) + log_power(std::log(ratio), alpha - 1) - std::pow(ratio, alpha);
}

inline double frechet_lpdf(double y, double alpha, double sigma) {
  Check("frechet").positive("y", y).positive("alpha", alpha).positive("sigma", sigma);
  const double log_ratio = std::log(y / sigma);
  return std::log(alpha) - std::log(sigma) - (alpha + 1) * log_ratio - std::exp(-alpha * log_ratio);
}

inline double rayleigh_lpdf(double y, double sigma) {
  Check("rayleigh").nonnegative("y", y).positive("sigma", sigma);
  const double ratio = y / sigma;
  return std::log(y) - 2 * std::log(sigma) - 0.5 * ratio * ratio;
}

inline double loglogistic_lpdf(double y, double alpha, double beta) {
  Check("loglogistic").positive("y", y).positive("alpha", alpha).positive("beta", beta);
  const double log_y = std::log(y);
  return std::log(beta) - log_y + log_logistic_slope(beta * (log_y - std::log(alpha)));
}

inline double pareto_lpdf(double y, double y_min, double alpha) {
  Check("pareto").finite("y", y).positive("y_min", y_min).positive("alpha", alpha);
  return log_lomax_density(y - y_min, y_min, alpha);
}

inline double pareto_type_2_lpdf(double y, double mu, double lambda, double alpha) {
  Check("pareto_type_2").finite("y", y).finite("mu", mu).positive("lambda", lambda).positive("alpha", alpha);
  return log_lomax_density(y - mu, lambda, alpha);
}

} // namespace exported

} // namespace shardgrad::prelude::statistics
