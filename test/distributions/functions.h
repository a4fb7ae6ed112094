// Every function of <shardgrad/distributions.h> behind one entry point, which keeps the generated file small.
#pragma once

#include <shardgrad/distributions.h>
#include <shardgrad/shardgrad.h>

#include <span>

namespace sg = shardgrad;

#define CALL(X, name, ...) X(name, sg::name(__VA_ARGS__))
#define TRANSFORM(X, name, ...) X(name, weighted(sg::name(__VA_ARGS__, log_jacobian)))
#define WITH_TAILS(X, family, density, ...) CALL(X, family##_##density, __VA_ARGS__) X##_TAILS(family, __VA_ARGS__)

#define FUNCTIONS(X)                                                                                                   \
  WITH_TAILS(X, normal, lpdf, a, b, c)                                                                                 \
  WITH_TAILS(X, std_normal, lpdf, a)                                                                                   \
  WITH_TAILS(X, student_t, lpdf, a, b, c, d)                                                                           \
  WITH_TAILS(X, cauchy, lpdf, a, b, c)                                                                                 \
  WITH_TAILS(X, double_exponential, lpdf, a, b, c)                                                                     \
  WITH_TAILS(X, logistic, lpdf, a, b, c)                                                                               \
  WITH_TAILS(X, gumbel, lpdf, a, b, c)                                                                                 \
  WITH_TAILS(X, lognormal, lpdf, a, b, c)                                                                              \
  WITH_TAILS(X, exponential, lpdf, a, b)                                                                               \
  WITH_TAILS(X, gamma, lpdf, a, b, c)                                                                                  \
  WITH_TAILS(X, chi_square, lpdf, a, b)                                                                                \
  WITH_TAILS(X, inv_gamma, lpdf, a, b, c)                                                                              \
  WITH_TAILS(X, inv_chi_square, lpdf, a, b)                                                                            \
  WITH_TAILS(X, scaled_inv_chi_square, lpdf, a, b, c)                                                                  \
  WITH_TAILS(X, weibull, lpdf, a, b, c)                                                                                \
  WITH_TAILS(X, frechet, lpdf, a, b, c)                                                                                \
  WITH_TAILS(X, rayleigh, lpdf, a, b)                                                                                  \
  WITH_TAILS(X, loglogistic, lpdf, a, b, c)                                                                            \
  WITH_TAILS(X, pareto, lpdf, a, b, c)                                                                                 \
  WITH_TAILS(X, pareto_type_2, lpdf, a, b, c, d)                                                                       \
  WITH_TAILS(X, uniform, lpdf, a, b, c)                                                                                \
  WITH_TAILS(X, beta, lpdf, a, b, c)                                                                                   \
  WITH_TAILS(X, beta_proportion, lpdf, a, b, c)                                                                        \
  WITH_TAILS(X, bernoulli, lpmf, a, b)                                                                                 \
  WITH_TAILS(X, binomial, lpmf, a, b, c)                                                                               \
  WITH_TAILS(X, poisson, lpmf, a, b)                                                                                   \
  WITH_TAILS(X, neg_binomial, lpmf, a, b, c)                                                                           \
  WITH_TAILS(X, neg_binomial_2, lpmf, a, b, c)                                                                         \
  CALL(X, skew_normal_lpdf, a, b, c, d)                                                                                \
  CALL(X, exp_mod_normal_lpdf, a, b, c, d)                                                                             \
  CALL(X, von_mises_lpdf, a, b, c)                                                                                     \
  CALL(X, bernoulli_logit_lpmf, a, b)                                                                                  \
  CALL(X, binomial_logit_lpmf, a, b, c)                                                                                \
  CALL(X, beta_binomial_lpmf, a, b, c, d)                                                                              \
  CALL(X, hypergeometric_lpmf, a, b, c, d)                                                                             \
  CALL(X, poisson_log_lpmf, a, b)                                                                                      \
  CALL(X, neg_binomial_2_log_lpmf, a, b, c)                                                                            \
  CALL(X, lbeta, a, b)                                                                                                 \
  CALL(X, log_sum_exp, a, b)                                                                                           \
  CALL(X, log_diff_exp, a, b)                                                                                          \
  CALL(X, log_mix, a, b, c)                                                                                            \
  CALL(X, log1p_exp, a)                                                                                                \
  CALL(X, log1m_exp, a)                                                                                                \
  CALL(X, inv_logit, a)                                                                                                \
  CALL(X, log_inv_logit, a)                                                                                            \
  CALL(X, categorical_lpmf, a, bs)                                                                                     \
  CALL(X, categorical_logit_lpmf, a, bs)                                                                               \
  CALL(X, ordered_logistic_lpmf, a, b, cs)                                                                             \
  CALL(X, ordered_probit_lpmf, a, b, cs)                                                                               \
  CALL(X, multinomial_lpmf, as, bs)                                                                                    \
  CALL(X, multinomial_logit_lpmf, as, bs)                                                                              \
  CALL(X, dirichlet_multinomial_lpmf, as, bs)                                                                          \
  CALL(X, dirichlet_lpdf, as, bs)                                                                                      \
  CALL(X, multi_normal_cholesky_lpdf, as, bs, cs)                                                                      \
  CALL(X, multi_normal_lpdf, as, bs, cs)                                                                               \
  CALL(X, multi_student_t_cholesky_lpdf, as, b, cs, ds)                                                                \
  CALL(X, multi_student_t_lpdf, as, b, cs, ds)                                                                         \
  CALL(X, lkj_corr_lpdf, as, b)                                                                                        \
  X(lkj_corr_cholesky_of_free, sg::lkj_corr_cholesky_lpdf(sg::cholesky_corr(as, log_jacobian), b))                     \
  TRANSFORM(X, positive, a)                                                                                            \
  TRANSFORM(X, lower_bounded, a, b)                                                                                    \
  TRANSFORM(X, upper_bounded, a, b)                                                                                    \
  TRANSFORM(X, bounded, a, b, c)                                                                                       \
  TRANSFORM(X, correlation, a)                                                                                         \
  TRANSFORM(X, ordered, as)                                                                                            \
  TRANSFORM(X, positive_ordered, as)                                                                                   \
  TRANSFORM(X, simplex, as)                                                                                            \
  TRANSFORM(X, cholesky_corr, as)                                                                                      \
  X(normal_of_sequences, sg::normal_lpdf(as, b, cs))                                                                   \
  X(log_sum_exp_of_sequence, sg::log_sum_exp(as))

#define ENUMERATOR(name, call) name,
#define ENUMERATOR_TAILS(family, ...) family##_lcdf, family##_lccdf,
enum class Function { FUNCTIONS(ENUMERATOR) };

inline double weighted(double x) { return x; }
inline double weighted(const std::vector<double>& x) {
  double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += static_cast<double>(i + 1) * x[i];
  return sum;
}

/// Argument k is the part of `x` from starts[k] to starts[k + 1].
using Starts = std::array<std::size_t, 5>;

#define CASE(name, call)                                                                                               \
  case Function::name: value = call; break;
#define CASE_TAILS(family, ...)                                                                                        \
  case Function::family##_lcdf:                                                                                        \
  case Function::family##_lccdf: {                                                                                     \
    const bool is_lower = function == Function::family##_lcdf;                                                         \
    if constexpr (by_public_name) value = is_lower ? sg::family##_lcdf(__VA_ARGS__) : sg::family##_lccdf(__VA_ARGS__); \
    else value = family##_tail(is_lower ? Tail::lower : Tail::upper, __VA_ARGS__);                                     \
  } break;

/// A transform gives its log Jacobian plus the sum of its results, which are weighted by 1, 2, 3 and so on. A family's
/// two log CDFs only hand on to one function, and differentiating that once halves their code.
template <bool by_public_name> double call(Function function, const std::vector<double>& x, const Starts& starts) {
  using namespace sg::prelude::statistics;
  const auto part = [&](std::size_t k) { return std::span(x.data() + starts[k], starts[k + 1] - starts[k]); };
  const auto first = [](std::span<const double> values) { return values.empty() ? 0 : values[0]; };
  const std::span<const double> as = part(0), bs = part(1), cs = part(2), ds = part(3);
  const double a = first(as), b = first(bs), c = first(cs), d = first(ds);
  double value = 0, log_jacobian = 0;
  switch (function) { FUNCTIONS(CASE) }
  return value + log_jacobian;
}

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double evaluate(Function function, const std::vector<double>& x,
                                                           const Starts& starts) {
  return call<false>(function, x, starts);
}

/// A body of censored lifetimes and counts, for the tiles. It takes each kind of number.
SG_DIFFERENTIABLE inline double in_tiles(const std::vector<double>& x) {
  return sg::map_reduce(sg::range(41), [&](std::size_t i) {
    return sg::gamma_lccdf(0.25F * i, x[0], x[1]) + sg::neg_binomial_2_lpmf(i, x[2], x[3]);
  });
}
