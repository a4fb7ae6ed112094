// Distributions on an interval.
#pragma once

#include <shardgrad/distributions/tails.h>

namespace shardgrad::prelude::statistics {

inline double log_beta_density(double y, double a, double b) {
  return -lbeta(a, b) + log_power(std::log(y), a - 1) + log_power(std::log1p(-y), b - 1);
}

inline double log_beta_tail(Tail tail, double y, double a, double b) {
  const double inside = choose(both(y > 0, y < 1), y, 0.5);
  return unless_beyond(tail, y <= 0, y >= 1, log_incomplete_beta(tail, a, b, inside, 1 - inside));
}

inline double width_of(const Check& check, double lower, double upper) {
  check.finite("the lower bound", lower).positive("the distance from the lower bound to the upper", upper - lower);
  return upper - lower;
}

inline void check_proportion(const Check& check, double mu, double kappa) {
  check.that(mu > 0 && mu < 1, "mu", mu, "between 0 and 1").positive("kappa", kappa);
}

inline double uniform_tail(Tail tail, double y, double alpha, double beta) {
  const double width = width_of(Check("uniform").number("y", y), alpha, beta);
  const double below = (y - alpha) / width, above = (beta - y) / width;
  const double share = tail == Tail::lower ? below : above, rest = tail == Tail::lower ? above : below;
  return unless_beyond(tail, y <= alpha, y >= beta, share < rest ? std::log(share) : std::log1p(-rest));
}

inline double beta_tail(Tail tail, double y, double alpha, double beta) {
  Check("beta").number("y", y).positive("alpha", alpha).positive("beta", beta);
  return log_beta_tail(tail, y, alpha, beta);
}

inline double beta_proportion_tail(Tail tail, double y, double mu, double kappa) {
  check_proportion(Check("beta_proportion").number("y", y), mu, kappa);
  return log_beta_tail(tail, y, mu * kappa, (1 - mu) * kappa);
}

inline namespace exported {

inline double uniform_lpdf(double y, double alpha, double beta) {
  const double width = width_of(Check("uniform").finite("y", y), alpha, beta);
  return choose(either(y<alpha, y> beta), -infinity, -std::log(width));
}

inline double beta_lpdf(double y, double alpha, double beta) {
  Check("beta").probability("y", y).positive("alpha", alpha).positive("beta", beta);
  return log_beta_density(y, alpha, beta);
}

inline double beta_proportion_lpdf(double y, double mu, double kappa) {
  check_proportion(Check("beta_proportion").probability("y", y), mu, kappa);
  return log_beta_density(y, mu * kappa, (1 - mu) * kappa);
}

} // namespace exported

} // namespace shardgrad::prelude::statistics
