// Names each log CDF, and lets any argument of a univariate function be a sequence, over which it sums.
#pragma once

#include <shardgrad/distributions/bounded.h>
#include <shardgrad/distributions/counts.h>
#include <shardgrad/distributions/positive.h>
#include <shardgrad/distributions/unbounded.h>

namespace shardgrad::prelude::statistics {

template <class... Arguments>
concept HasSequence = (Sequence<Arguments> || ...);

template <class Term, class... Arguments> double summed(const char* name, Term term, const Arguments&... arguments) {
  if constexpr (HasSequence<Arguments...>) {
    const auto length_or = [](const auto& argument, [[maybe_unused]] std::size_t otherwise) {
      if constexpr (Sequence<std::remove_cvref_t<decltype(argument)>>) return length(argument);
      else return otherwise;
    };
    std::size_t size = 0;
    ((size = length_or(arguments, size)), ...);
    Check(name).shape(((length_or(arguments, size) == size) && ...), "the sequences must have one length");
    double sum = 0;
    for (std::size_t i = 0; i < size; ++i) sum += term(item(arguments, i)...);
    return sum;
  } else {
    return term(arguments...);
  }
}

#define SG_SUMMED(name)                                                                                                \
  template <class... Arguments>                                                                                        \
    requires HasSequence<Arguments...>                                                                                 \
  double name(const Arguments&... arguments) {                                                                         \
    return summed(#name, [](auto... each) { return name(each...); }, arguments...);                                    \
  }
#define SG_TAIL(name, family, side)                                                                                    \
  template <class... Arguments> double name(const Arguments&... arguments) {                                           \
    return summed(#name, [](auto... each) { return family##_tail(Tail::side, each...); }, arguments...);               \
  }
#define SG_WITH_TAILS(family, density)                                                                                 \
  SG_SUMMED(family##_##density) SG_TAIL(family##_lcdf, family, lower) SG_TAIL(family##_lccdf, family, upper)

inline namespace exported {

SG_WITH_TAILS(normal, lpdf)
SG_WITH_TAILS(std_normal, lpdf)
SG_WITH_TAILS(student_t, lpdf)
SG_WITH_TAILS(cauchy, lpdf)
SG_WITH_TAILS(double_exponential, lpdf)
SG_WITH_TAILS(logistic, lpdf)
SG_WITH_TAILS(gumbel, lpdf)
SG_WITH_TAILS(lognormal, lpdf)
SG_WITH_TAILS(exponential, lpdf)
SG_WITH_TAILS(gamma, lpdf)
SG_WITH_TAILS(chi_square, lpdf)
SG_WITH_TAILS(inv_gamma, lpdf)
SG_WITH_TAILS(inv_chi_square, lpdf)
SG_WITH_TAILS(scaled_inv_chi_square, lpdf)
SG_WITH_TAILS(weibull, lpdf)
SG_WITH_TAILS(frechet, lpdf)
SG_WITH_TAILS(rayleigh, lpdf)
SG_WITH_TAILS(loglogistic, lpdf)
SG_WITH_TAILS(pareto, lpdf)
SG_WITH_TAILS(pareto_type_2, lpdf)
SG_WITH_TAILS(uniform, lpdf)
SG_WITH_TAILS(beta, lpdf)
SG_WITH_TAILS(beta_proportion, lpdf)
SG_WITH_TAILS(bernoulli, lpmf)
SG_WITH_TAILS(binomial, lpmf)
SG_WITH_TAILS(poisson, lpmf)
SG_WITH_TAILS(neg_binomial, lpmf)
SG_WITH_TAILS(neg_binomial_2, lpmf)
SG_SUMMED(skew_normal_lpdf)
SG_SUMMED(exp_mod_normal_lpdf)
SG_SUMMED(von_mises_lpdf)
SG_SUMMED(bernoulli_logit_lpmf)
SG_SUMMED(binomial_logit_lpmf)
SG_SUMMED(beta_binomial_lpmf)
SG_SUMMED(hypergeometric_lpmf)
SG_SUMMED(poisson_log_lpmf)
SG_SUMMED(neg_binomial_2_log_lpmf)

} // namespace exported

#undef SG_WITH_TAILS
#undef SG_TAIL
#undef SG_SUMMED

} // namespace shardgrad::prelude::statistics
