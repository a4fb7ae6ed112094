// Distributions over categories, which count from 1 as in Stan, and over their probabilities.
#pragma once

#include <shardgrad/distributions/tails.h>

namespace shardgrad::prelude::statistics {

inline std::size_t index_of(Count category) { return static_cast<std::size_t>(category - 1); }

template <Sequence Values> Softmax checked_softmax(const Check& check, const Values& logits) {
  const Softmax softmax(logits);
  check.finite("the log of the sum of the logits' exponentials", softmax.largest + softmax.log_total);
  return softmax;
}

/// The sum over the categories of term(i, count), and the total count.
template <Sequence Counts, class Term>
std::pair<double, Count> sum_over_counts(const Check& check, const Counts& counts, std::size_t categories, Term term) {
  check.shape(length(counts) == categories, "there must be one count for each category");
  double sum = 0, total = 0;
  for (std::size_t i = 0; i < categories; ++i) {
    const Count n = counts[i];
    check.count("a count", n);
    sum += term(i, n);
    total += n;
  }
  return {sum, total};
}

template <Sequence Counts, class LogShare>
double log_multinomial_mass(const Check& check, const Counts& counts, std::size_t categories, LogShare log_share) {
  const auto [sum, total] = sum_over_counts(check, counts, categories, [&](std::size_t i, Count n) {
    return log_power(log_share(i), n) - std::lgamma(n + 1);
  });
  return sum + std::lgamma(total + 1);
}

/// The cut points on the two sides of a category. The first and the last reach to infinity.
template <Sequence Cuts> std::pair<double, double> cuts_around(const Check& check, Count k, const Cuts& cuts) {
  check.category(k, length(cuts) + 1).cut_points(cuts);
  const std::size_t i = index_of(k);
  return {i > 0 ? cuts[i - 1] : -infinity, i < length(cuts) ? cuts[i] : infinity};
}

inline namespace exported {

template <Sequence Theta = Reals> double categorical_lpmf(Count n, const Theta& theta) {
  Check("categorical").category(n, length(theta)).simplex("theta", theta);
  return std::log(static_cast<double>(theta[index_of(n)]));
}

template <Sequence Beta = Reals> double categorical_logit_lpmf(Count n, const Beta& beta) {
  const Check check("categorical_logit");
  const Softmax softmax = checked_softmax(check, beta);
  check.category(n, length(beta));
  return softmax.log_share(index_of(n), beta[index_of(n)]);
}

template <Sequence Cuts = Reals> double ordered_logistic_lpmf(Count k, double eta, const Cuts& c) {
  const auto [lower, upper] = cuts_around(Check("ordered_logistic").finite("eta", eta), k, c);
  return log_inv_logit(eta - lower) + log_inv_logit(upper - eta) + log1m_exp(lower - upper);
}

template <Sequence Cuts = Reals> double ordered_probit_lpmf(Count k, double eta, const Cuts& c) {
  const auto [lower, upper] = cuts_around(Check("ordered_probit").finite("eta", eta), k, c);
  // Of the two differences that give it, this is the one between small probabilities.
  const bool is_right = lower > eta;
  const double near = is_right ? eta - lower : upper - eta, far = is_right ? eta - upper : lower - eta;
  return log_diff_exp(log_normal_cdf(near), log_normal_cdf(far));
}

template <Sequence Counts = Reals, Sequence Theta = Reals>
double multinomial_lpmf(const Counts& ns, const Theta& theta) {
  return log_multinomial_mass(Check("multinomial").simplex("theta", theta), ns, length(theta),
                              [&](std::size_t i) { return std::log(static_cast<double>(theta[i])); });
}

template <Sequence Counts = Reals, Sequence Beta = Reals>
double multinomial_logit_lpmf(const Counts& ns, const Beta& beta) {
  const Check check("multinomial_logit");
  const Softmax softmax = checked_softmax(check, beta);
  return log_multinomial_mass(check, ns, length(beta), [&](std::size_t i) { return softmax.log_share(i, beta[i]); });
}

template <Sequence Counts = Reals, Sequence Alpha = Reals>
double dirichlet_multinomial_lpmf(const Counts& ns, const Alpha& alpha) {
  const Check check("dirichlet_multinomial");
  const auto [sum, total] = sum_over_counts(check, ns, length(alpha), [&](std::size_t i, Count n) {
    check.positive("an entry of alpha", alpha[i]);
    return log_multichoose(alpha[i], n);
  });
  return sum - log_multichoose(sum_of(alpha), total);
}

template <Sequence Theta = Reals, Sequence Alpha = Reals>
double dirichlet_lpdf(const Theta& theta, const Alpha& alpha) {
  double sum = std::lgamma(sum_of(alpha));
  for (std::size_t i = 0; i < length(alpha); ++i) sum -= std::lgamma(static_cast<double>(alpha[i]));
  const Check check("dirichlet");
  check.shape(length(theta) == length(alpha), "theta and alpha must have one length").simplex("theta", theta);
  for (std::size_t i = 0; i < length(alpha); ++i) {
    check.positive("an entry of alpha", alpha[i]);
    sum += log_power(std::log(static_cast<double>(theta[i])), alpha[i] - 1.0);
  }
  return sum;
}

} // namespace exported

} // namespace shardgrad::prelude::statistics
