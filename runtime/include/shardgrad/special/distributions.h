// The distributions of Boost.Math. Each struct has the name of Boost's class. Its fields are the arguments of that
// class's constructor, named for the accessors that give them back.
#pragma once

#include <shardgrad/special/transcendental.h>

namespace shardgrad::detail::inline SG_SIMD_TARGET::special {

template <class T> T standard_normal_pdf(const T& z) { return inv_sqrtpi / sqrt2 * exp(-z * z / 2); }
template <class T> T standard_normal_cdf(const T& z) { return erfc(-z / sqrt2) / 2; }

template <class T> struct normal_distribution {
  T mean, standard_deviation;
  T pdf(T x) const { return standard_normal_pdf((x - mean) / standard_deviation) / standard_deviation; }
  T cdf(T x) const { return standard_normal_cdf((x - mean) / standard_deviation); }
};

template <class T> struct lognormal_distribution {
  T location, scale;
  T pdf(T x) const { return primal(x) == 0 ? T(0) : standard_normal_pdf((log(x) - location) / scale) / (scale * x); }
  T cdf(T x) const { return primal(x) == 0 ? T(0) : standard_normal_cdf((log(x) - location) / scale); }
};

template <class T> struct skew_normal_distribution {
  T location, scale, shape;
  T pdf(T x) const {
    const T z = (x - location) / scale;
    return 2 * standard_normal_pdf(z) * standard_normal_cdf(shape * z) / scale;
  }
  T cdf(T x) const {
    const T z = (x - location) / scale;
    return standard_normal_cdf(z) - 2 * owens_t(z, shape);
  }
};

template <class T> struct inverse_gaussian_distribution {
  T mean, scale;
  T pdf(T x) const {
    return primal(x) == 0 ? T(0) : sqrt(scale / x) / x * standard_normal_pdf(sqrt(scale / x) * (x / mean - 1));
  }
  T cdf(T x) const {
    if (primal(x) == 0) return 0;
    const T root = sqrt(scale / x);
    return standard_normal_cdf(root * (x / mean - 1)) +
           exp(2 * scale / mean) * standard_normal_cdf(-root * (x / mean + 1));
  }
};

template <class T> struct cauchy_distribution {
  T location, scale;
  T pdf(T x) const { return 1 / (pi * scale * (1 + square((x - location) / scale))); }
  T cdf(T x) const { return 0.5 + atan((x - location) / scale) / pi; }
};

template <class T> struct logistic_distribution {
  T location, scale;
  T pdf(T x) const { return 1 / (4 * scale * square(cosh((x - location) / (2 * scale)))); }
  T cdf(T x) const { return 1 / (1 + exp((location - x) / scale)); }
};

template <class T> struct laplace_distribution {
  T location, scale;
  T pdf(T x) const { return exp(-magnitude_with_kink(x - location) / scale) / (2 * scale); }
  T cdf(T x) const {
    const T z = (x - location) / scale;
    return primal(z) < 0 ? exp(z) / 2 : 1 - exp(-z) / 2;
  }
};

template <class T> struct extreme_value_distribution {
  T location, scale;
  T pdf(T x) const { return exp((location - x) / scale - exp((location - x) / scale)) / scale; }
  T cdf(T x) const { return exp(-exp((location - x) / scale)); }
};

template <class T> struct exponential_distribution {
  T lambda;
  T pdf(T x) const { return lambda * exp(-lambda * x); }
  T cdf(T x) const { return -expm1(-lambda * x); }
};

template <class T> struct weibull_distribution {
  T shape, scale;
  T pdf(T x) const { return shape / scale * pow(x / scale, shape - 1) * exp(-pow(x / scale, shape)); }
  T cdf(T x) const { return -expm1(-pow(x / scale, shape)); }
};

template <class T> struct rayleigh_distribution {
  T sigma;
  T pdf(T x) const { return x / square(sigma) * exp(-square(x / sigma) / 2); }
  T cdf(T x) const { return -expm1(-square(x / sigma) / 2); }
};

template <class T> struct pareto_distribution {
  T scale, shape;
  T pdf(T x) const { return primal(x) < primal(scale) ? T(0) : shape / x * pow(scale / x, shape); }
  T cdf(T x) const { return primal(x) < primal(scale) ? T(0) : 1 - pow(scale / x, shape); }
  T quantile(T /*p*/, T q) const { return scale * pow(q, -1 / shape); }
};

template <class T> struct uniform_distribution {
  T lower, upper;
  T pdf(T x) const { return primal(x) < primal(lower) || primal(x) > primal(upper) ? T(0) : 1 / (upper - lower); }
  T cdf(T x) const {
    if (primal(x) < primal(lower) || primal(x) > primal(upper)) return primal(x) > primal(upper) ? 1 : 0;
    return (x - lower) / (upper - lower);
  }
  T quantile(T p, T q) const { return q * lower + p * upper; }
};

template <class T> struct triangular_distribution {
  T lower, mode, upper;
  bool rises_at(T x) const { return primal(x) < primal(mode) || primal(mode) == primal(upper); }
  T pdf(T x) const {
    if (primal(x) < primal(lower) || primal(x) > primal(upper)) return 0;
    return 2 / (upper - lower) * (rises_at(x) ? (x - lower) / (mode - lower) : (upper - x) / (upper - mode));
  }
  T cdf(T x) const {
    if (primal(x) < primal(lower) || primal(x) > primal(upper)) return primal(x) > primal(upper) ? 1 : 0;
    return rises_at(x) ? pdf(x) * (x - lower) / 2 : 1 - pdf(x) * (upper - x) / 2;
  }
  T quantile(T p, T q) const {
    return rises_at(q * lower + p * upper) ? lower + sqrt(p) * sqrt((upper - lower) * (mode - lower))
                                           : upper - sqrt(q) * sqrt((upper - lower) * (upper - mode));
  }
};

template <class T> struct arcsine_distribution {
  T x_min, x_max;
  T pdf(T x) const { return 1 / (pi * sqrt((x - x_min) * (x_max - x))); }
  T cdf(T x) const {
    return primal(x - x_min) < primal(x_max - x) ? 2 / pi * atan(sqrt((x - x_min) / (x_max - x)))
                                                 : 1 - 2 / pi * atan(sqrt((x_max - x) / (x - x_min)));
  }
  T quantile(T p, T q) const { return square(sin_pi(q / 2)) * x_min + square(sin_pi(p / 2)) * x_max; }
};

template <class T> struct gamma_distribution {
  T shape, scale;
  T pdf(T x) const { return gamma_p_derivative(shape, x / scale) / scale; }
  T cdf(T x) const { return gamma_p(shape, x / scale); }
};

template <class T> struct chi_squared_distribution {
  T degrees_of_freedom;
  T pdf(T x) const { return gamma_p_derivative(degrees_of_freedom / 2, x / 2) / 2; }
  T cdf(T x) const { return gamma_p(degrees_of_freedom / 2, x / 2); }
};

template <class T> struct inverse_gamma_distribution {
  T shape, scale;
  T pdf(T x) const { return primal(x) == 0 ? T(0) : gamma_p_derivative(shape, scale / x) * scale / (x * x); }
  T cdf(T x) const { return gamma_q(shape, scale / x); }
};

template <class T> struct inverse_chi_squared_distribution {
  T degrees_of_freedom, scale;
  inverse_gamma_distribution<T> as_gamma() const { return {degrees_of_freedom / 2, degrees_of_freedom * scale / 2}; }
  T pdf(T x) const { return as_gamma().pdf(x); }
  T cdf(T x) const { return as_gamma().cdf(x); }
};

template <class T> struct beta_distribution {
  T alpha, beta;
  T pdf(T x) const { return ibeta_derivative(alpha, beta, x); }
  T cdf(T x) const { return ibeta(alpha, beta, x); }
};

template <class T> struct students_t_distribution {
  T degrees_of_freedom;
  bool is_normal() const { return primal(degrees_of_freedom) > 1e12; }
  T pdf(T x) const {
    const T& n = degrees_of_freedom;
    if (is_normal()) return standard_normal_pdf(x);
    return exp(-(n + 1) / 2 * log1p(x * x / n) - log_beta(T(0.5), n / 2)) / sqrt(n);
  }
  T cdf(T x) const {
    const T &n = degrees_of_freedom, share = x * x / (n + x * x);
    if (is_normal()) return standard_normal_cdf(x);
    // The incomplete beta function has the root of x * x as a factor, which is x here, and so smooth at zero.
    if (primal(share) * (primal(n) + 5) < 3) return 0.5 + x * pdf(x) * beta_fraction(T(0.5), n / 2, share);
    const T tail = incomplete_beta(n / 2, T(0.5), n / (n + x * x), share) / 2;
    return primal(x) < 0 ? tail : 1 - tail;
  }
};

template <class T> struct fisher_f_distribution {
  T degrees_of_freedom1, degrees_of_freedom2;
  T pdf(T x) const {
    const T &m = degrees_of_freedom1, &n = degrees_of_freedom2, total = m * x + n;
    return beta_density(m / 2, n / 2, m * x / total, n / total) * m * n / square(total);
  }
  T cdf(T x) const {
    const T &m = degrees_of_freedom1, &n = degrees_of_freedom2, total = m * x + n;
    return incomplete_beta(m / 2, n / 2, m * x / total, n / total);
  }
};

// Boost lets a count be any real number, so these have derivatives by it too.

template <class T> struct bernoulli_distribution {
  T success_fraction;
  T pdf(T k) const { return primal(k) == 0 ? 1 - success_fraction : success_fraction; }
  T cdf(T k) const { return primal(k) == 0 ? 1 - success_fraction : T(1); }
  T quantile(T p, T /*q*/) const { return primal(p) > 1 - primal(success_fraction) ? 1 : 0; }
};

template <class T> struct poisson_distribution {
  static constexpr bool is_discrete = true;
  T mean;
  T pdf(T k) const { return gamma_p_derivative(k + 1, mean); }
  T cdf(T k) const { return gamma_q(k + 1, mean); }
};

template <class T> struct binomial_distribution {
  static constexpr bool is_discrete = true;
  T trials, success_fraction;
  T pdf(T k) const { return ibeta_derivative(k + 1, trials - k + 1, success_fraction) / (trials + 1); }
  T cdf(T k) const { return ibetac(k + 1, trials - k, success_fraction); }
};

template <class T> struct negative_binomial_distribution {
  static constexpr bool is_discrete = true;
  T successes, success_fraction;
  T pdf(T k) const {
    return ibeta_derivative(successes + 1, k + 1, success_fraction) * successes /
           ((successes + k) * (successes + k + 1));
  }
  T cdf(T k) const { return ibeta(successes, k + 1, success_fraction); }
};

template <class T> struct geometric_distribution {
  static constexpr bool is_discrete = true;
  T success_fraction;
  T pdf(T k) const { return success_fraction * pow(1 - success_fraction, k); }
  T cdf(T k) const { return 1 - pow(1 - success_fraction, k + 1); }
};

/// The mean of `term` over a Poisson count, whose own mean is half the non-centrality.
template <class T, class F> T poisson_mixture(const T& non_centrality, F term) {
  const poisson_distribution<T> count{non_centrality / 2};
  const auto weighted = [&](double k) { return k < 0 ? T(0) : count.pdf(k) * term(k); };
  // Far in a tail the terms underflow at the count's mode, and peak on one side of it.
  double start = std::floor(primal(count.mean));
  for (int k = 1; k <= 16 && magnitude(weighted(start)) == 0; ++k)
    start = std::floor(primal(count.mean) * std::pow(1.25, k % 2 == 0 ? k / 2 : -k));
  return sum_outwards(start, weighted);
}

// A mixture of terms near 1 would lose the slopes of the upper tail, so that is summed instead.

template <class T> struct non_central_chi_squared_distribution {
  T degrees_of_freedom, non_centrality;
  T pdf(T x) const {
    return poisson_mixture(non_centrality,
                           [&](double k) { return gamma_p_derivative(degrees_of_freedom / 2 + k, x / 2) / 2; });
  }
  T cdf(T x) const {
    const bool is_upper = primal(x) > primal(degrees_of_freedom + non_centrality);
    const T tail = poisson_mixture(
        non_centrality, [&](double k) { return incomplete_gamma(degrees_of_freedom / 2 + k, x / 2, is_upper); });
    return is_upper ? 1 - tail : tail;
  }
};

template <class T> struct non_central_beta_distribution {
  T alpha, beta, non_centrality;
  T pdf(T x) const {
    return poisson_mixture(non_centrality, [&](double k) { return ibeta_derivative(alpha + k, beta, x); });
  }
  T cdf(T x) const {
    const bool is_upper = primal((1 - x) * (alpha + beta + non_centrality / 2)) < primal(beta);
    const T tail = poisson_mixture(
        non_centrality, [&](double k) { return is_upper ? ibetac(alpha + k, beta, x) : ibeta(alpha + k, beta, x); });
    return is_upper ? 1 - tail : tail;
  }
};

template <class T> struct non_central_f_distribution {
  T degrees_of_freedom1, degrees_of_freedom2, non_centrality;
  non_central_beta_distribution<T> as_beta() const {
    return {degrees_of_freedom1 / 2, degrees_of_freedom2 / 2, non_centrality};
  }
  T pdf(T x) const {
    const T &m = degrees_of_freedom1, &n = degrees_of_freedom2, total = m * x + n;
    return as_beta().pdf(m * x / total) * m * n / square(total);
  }
  T cdf(T x) const { return as_beta().cdf(degrees_of_freedom1 * x / (degrees_of_freedom1 * x + degrees_of_freedom2)); }
};

template <class T> struct non_central_t_distribution {
  T degrees_of_freedom, non_centrality;
  /// The mean of `term` over the divisor, which is the root of a mean of squares, integrated by its logarithm.
  template <class F> T over_divisor(F term) const {
    if (primal(degrees_of_freedom) > 1e12) return term(1.0);
    const T half = degrees_of_freedom / 2;
    const double step = 0.3 / std::sqrt(9 + 4 * primal(half) + square(primal(non_centrality)));
    const auto weight = [&](double k) { return exp(half * (2 * k * step - std::expm1(2 * k * step))); };
    return sum_outwards(0, [&](double k) { return weight(k) * term(std::exp(k * step)); }) / sum_outwards(0, weight);
  }
  T pdf(T x) const {
    return over_divisor([&](double divisor) { return divisor * standard_normal_pdf(x * divisor - non_centrality); });
  }
  T cdf(T x) const {
    const double side = primal(x) > primal(non_centrality) ? -1 : 1;
    const T tail =
        over_divisor([&](double divisor) { return standard_normal_cdf(side * (x * divisor - non_centrality)); });
    return side < 0 ? 1 - tail : tail;
  }
};

// The functions of a distribution, whose fields follow their own arguments. An upper tail needs no formula of its own,
// since subtracting from 1 costs a slope no accuracy.

template <template <class> class D, class T, class... Fields> T pdf(T x, Fields... fields) {
  return std::isinf(primal(x)) ? T(0) : D<T>{fields...}.pdf(x);
}
template <template <class> class D, class T, class... Fields> T cdf(T x, Fields... fields) {
  return std::isinf(primal(x)) ? T(primal(x) > 0 ? 1 : 0) : D<T>{fields...}.cdf(x);
}
template <template <class> class D, class T, class... Fields> T cdf_of_complement(T x, Fields... fields) {
  return 1 - cdf<D>(x, fields...);
}

/// With q = 1 - p.
template <template <class> class D, class T, class... Fields> T quantile_at(Known x, T p, T q, Fields... fields) {
  if constexpr (requires { &D<T>::quantile; }) {
    return D<T>{fields...}.quantile(p, q);
  } else {
    // Unless its policy says otherwise, Boost rounds the quantile of a count, which makes that a step function.
    if constexpr (requires { D<T>::is_discrete; })
      if (is_whole(x.value) &&
          std::fabs(cdf<D>(x.value, primal(fields)...) - primal(p)) >= 1e-12 * std::fmin(primal(p), primal(q)))
        return x.value;
    return root_of(x, [](auto at, auto level, auto... each) { return cdf<D>(at, each...) - level; }, p, fields...);
  }
}
template <template <class> class D, class T, class... Fields> T quantile(Known x, T p, Fields... fields) {
  return quantile_at<D>(x, p, 1 - p, fields...);
}
template <template <class> class D, class T, class... Fields> T quantile_of_complement(Known x, T q, Fields... fields) {
  return quantile_at<D>(x, 1 - q, q, fields...);
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::special
