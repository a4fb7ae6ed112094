// Distributions of one count.
#pragma once

#include <shardgrad/distributions/tails.h>

namespace shardgrad::prelude::statistics {

inline double log_binomial_mass(Count n, Count trials, double log_success, double log_failure) {
  return log_choose(trials, n) + log_power(log_success, n) + log_power(log_failure, trials - n);
}

/// `log_ratio` is the log of the mean over the shape.
inline double log_negative_binomial_mass(Count n, double shape, double log_ratio) {
  const double softened = std::log1p(std::exp(folded_down(log_ratio)));
  return log_multichoose(shape, n) - (n + shape) * softened + choose(log_ratio > 0, -shape, n) * log_ratio;
}

inline double log_negative_binomial_tail(Tail tail, Count n, double shape, double ratio) {
  const double inside = log_incomplete_beta(tail, shape, std::fmax(n, 0.0) + 1, 1 / (1 + ratio), ratio / (1 + ratio));
  return unless_beyond(tail, n < 0, n == infinity, inside);
}

inline double bernoulli_tail(Tail tail, Count n, double theta) {
  Check("bernoulli").whole("n", n).probability("theta", theta);
  return unless_beyond(tail, n < 0, n >= 1, tail == Tail::lower ? std::log1p(-theta) : std::log(theta));
}

inline double binomial_tail(Tail tail, Count n, Count trials, double theta) {
  Check("binomial").whole("n", n).count("N", trials).probability("theta", theta);
  const double inside =
      log_incomplete_beta(opposite(tail), std::fmax(n, 0.0) + 1, std::fmax(trials - n, 1.0), theta, 1 - theta);
  return unless_beyond(tail, n < 0, n >= trials, inside);
}

inline double poisson_tail(Tail tail, Count n, double lambda) {
  Check("poisson").whole("n", n).nonnegative("lambda", lambda);
  return unless_beyond(tail, n < 0, n == infinity, log_incomplete_gamma(opposite(tail), std::fmax(n, 0.0) + 1, lambda));
}

inline double neg_binomial_tail(Tail tail, Count n, double alpha, double beta) {
  Check("neg_binomial").whole("n", n).positive("alpha", alpha).positive("beta", beta);
  return log_negative_binomial_tail(tail, n, alpha, 1 / beta);
}

inline double neg_binomial_2_tail(Tail tail, Count n, double mu, double phi) {
  Check("neg_binomial_2").whole("n", n).positive("mu", mu).positive("phi", phi);
  return log_negative_binomial_tail(tail, n, phi, mu / phi);
}

inline namespace exported {

inline double bernoulli_lpmf(Count n, double theta) {
  Check("bernoulli").binary(n).probability("theta", theta);
  return choose(n == 1, std::log(theta), std::log1p(-theta));
}

inline double bernoulli_logit_lpmf(Count n, double alpha) {
  Check("bernoulli_logit").binary(n).number("alpha", alpha);
  return log_inv_logit(choose(n == 1, alpha, -alpha));
}

inline double binomial_lpmf(Count n, Count trials, double theta) {
  Check("binomial").successes(n, trials).probability("theta", theta);
  return log_binomial_mass(n, trials, std::log(theta), std::log1p(-theta));
}

inline double binomial_logit_lpmf(Count n, Count trials, double alpha) {
  Check("binomial_logit").successes(n, trials).number("alpha", alpha);
  return log_binomial_mass(n, trials, log_inv_logit(alpha), log_inv_logit(-alpha));
}

inline double beta_binomial_lpmf(Count n, Count trials, double alpha, double beta) {
  Check("beta_binomial").successes(n, trials).positive("alpha", alpha).positive("beta", beta);
  return log_multichoose(alpha, n) + log_multichoose(beta, trials - n) - log_multichoose(alpha + beta, trials);
}

inline double hypergeometric_lpmf(Count n, Count draws, Count a, Count b) {
  const Check check("hypergeometric");
  check.successes(n, draws).count("a", a).count("b", b).that(draws <= a + b, "N", draws, "at most a + b");
  return choose(either(n > a, draws - n > b), -infinity,
                log_choose(a, n) + log_choose(b, draws - n) - log_choose(a + b, draws));
}

inline double poisson_lpmf(Count n, double lambda) {
  Check("poisson").count("n", n).nonnegative("lambda", lambda);
  return log_power(std::log(lambda), n) - lambda - std::lgamma(n + 1);
}

inline double poisson_log_lpmf(Count n, double alpha) {
  Check("poisson_log").count("n", n).that(alpha < infinity, "alpha", alpha, "less than infinity");
  return log_power(alpha, n) - std::exp(alpha) - std::lgamma(n + 1);
}

inline double neg_binomial_lpmf(Count n, double alpha, double beta) {
  Check("neg_binomial").count("n", n).positive("alpha", alpha).positive("beta", beta);
  return log_negative_binomial_mass(n, alpha, -std::log(beta));
}

inline double neg_binomial_2_lpmf(Count n, double mu, double phi) {
  Check("neg_binomial_2").count("n", n).positive("mu", mu).positive("phi", phi);
  return log_negative_binomial_mass(n, phi, std::log(mu) - std::log(phi));
}

inline double neg_binomial_2_log_lpmf(Count n, double eta, double phi) {
  Check("neg_binomial_2_log").count("n", n).finite("eta", eta).positive("phi", phi);
  return log_negative_binomial_mass(n, phi, eta - std::log(phi));
}

} // namespace exported

} // namespace shardgrad::prelude::statistics
