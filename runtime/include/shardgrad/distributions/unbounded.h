// Distributions on the real line, and on the circle.
#pragma once

#include <shardgrad/distributions/tails.h>

namespace shardgrad::prelude::statistics {

inline double standardized(const Check& check, double y, double mu, double sigma) {
  check.finite("the location", mu).positive("the scale", sigma);
  return (y - mu) / sigma;
}

/// A tail of a family with a location and a scale, from that of its standard member.
template <class Standard>
double shifted_tail(const char* name, Tail tail, double y, double mu, double sigma, Standard standard) {
  const double z = standardized(Check(name).number("y", y), y, mu, sigma);
  return unless_beyond(tail, z == -infinity, z == infinity, standard(z));
}

inline double normal_tail(Tail tail, double y, double mu, double sigma) {
  return shifted_tail("normal", tail, y, mu, sigma, [&](double z) { return log_normal_cdf(mirrored(tail, z)); });
}

inline double std_normal_tail(Tail tail, double y) { return normal_tail(tail, y, 0, 1); }

inline double student_t_tail(Tail tail, double y, double nu, double mu, double sigma) {
  Check("student_t").positive("nu", nu);
  return shifted_tail("student_t", tail, y, mu, sigma,
                      [&](double z) { return log_student_cdf(mirrored(tail, z) / std::sqrt(nu), nu); });
}

inline double cauchy_tail(Tail tail, double y, double mu, double sigma) {
  return shifted_tail("cauchy", tail, y, mu, sigma, [&](double z) {
    const double left = mirrored(tail, z), smaller = std::atan2(1.0, -folded_down(left)) / pi;
    return left > 0 ? std::log1p(-smaller) : std::log(smaller);
  });
}

inline double double_exponential_tail(Tail tail, double y, double mu, double sigma) {
  return shifted_tail("double_exponential", tail, y, mu, sigma, [&](double z) {
    const double left = mirrored(tail, z);
    return left > 0 ? std::log1p(-0.5 * std::exp(-left)) : left - ln2;
  });
}

inline double logistic_tail(Tail tail, double y, double mu, double sigma) {
  return shifted_tail("logistic", tail, y, mu, sigma, [&](double z) { return log_inv_logit(mirrored(tail, z)); });
}

inline double gumbel_tail(Tail tail, double y, double mu, double beta) {
  return shifted_tail("gumbel", tail, y, mu, beta,
                      [&](double z) { return tail == Tail::lower ? -std::exp(-z) : log_inv_cloglog(-z); });
}

inline namespace exported {

inline double normal_lpdf(double y, double mu, double sigma) {
  const double z = standardized(Check("normal").finite("y", y), y, mu, sigma);
  return -log_root_two_pi - std::log(sigma) - 0.5 * z * z;
}

inline double std_normal_lpdf(double y) { return normal_lpdf(y, 0, 1); }

inline double student_t_lpdf(double y, double nu, double mu, double sigma) {
  const double z = standardized(Check("student_t").finite("y", y).positive("nu", nu), y, mu, sigma);
  return -lbeta(nu / 2, 0.5) - 0.5 * std::log(nu) - std::log(sigma) -
         (nu + 1) / 2 * log1p_square(z * (1 / std::sqrt(nu)));
}

inline double cauchy_lpdf(double y, double mu, double sigma) {
  const double z = standardized(Check("cauchy").finite("y", y), y, mu, sigma);
  return -std::log(pi * sigma) - log1p_square(z);
}

inline double double_exponential_lpdf(double y, double mu, double sigma) {
  const double z = standardized(Check("double_exponential").finite("y", y), y, mu, sigma);
  return -ln2 - std::log(sigma) - std::fabs(z);
}

inline double logistic_lpdf(double y, double mu, double sigma) {
  const double z = standardized(Check("logistic").finite("y", y), y, mu, sigma);
  return log_logistic_slope(z) - std::log(sigma);
}

inline double gumbel_lpdf(double y, double mu, double beta) {
  const double z = standardized(Check("gumbel").finite("y", y), y, mu, beta);
  return -std::log(beta) - z - std::exp(-z);
}

inline double skew_normal_lpdf(double y, double xi, double omega, double alpha) {
  const double z = standardized(Check("skew_normal").finite("y", y).finite("alpha", alpha), y, xi, omega);
  return ln2 - log_root_two_pi - std::log(omega) - 0.5 * z * z + log_normal_cdf(alpha * z);
}

inline double exp_mod_normal_lpdf(double y, double mu, double sigma, double lambda) {
  const double z = standardized(Check("exp_mod_normal").finite("y", y).positive("lambda", lambda), y, mu, sigma);
  const double shift = lambda * sigma, shifted = z - shift, log_lambda = std::log(lambda);
  if (shifted < far_normal_tail) return log_lambda - 0.5 * z * z + log_scaled_normal_tail(shifted);
  return log_lambda + shift * (0.5 * shift - z) + log_normal_cdf(shifted);
}

inline double von_mises_lpdf(double y, double mu, double kappa) {
  Check("von_mises").finite("y", y).finite("mu", mu).nonnegative("kappa", kappa);
  const double half_chord = std::sin((y - mu) / 2);
  return -2 * log_root_two_pi - log_scaled_bessel_i0(kappa) - 2 * kappa * half_chord * half_chord;
}

} // namespace exported

} // namespace shardgrad::prelude::statistics
