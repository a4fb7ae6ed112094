// The gamma, beta and error functions, their incomplete forms, and the inverses of those.
#pragma once

#include <shardgrad/special/derivative.h>
#include <shardgrad/special/expansions.h>

namespace shardgrad::detail::inline SG_SIMD_TARGET::special {

template <class T> T trigamma(T x) { return nth_polygamma(1, x); }
template <class T> T polygamma(Whole n, T x) { return nth_polygamma(n, x); }
template <class T> T tgamma1pm1(T x) { return tgamma(1 + x) - 1; }

/// lgamma(x + step) - lgamma(x), which for a large x is far smaller than either.
template <class T> T log_gamma_step(const T& x, const T& step) {
  const T y = x + step;
  if (std::fmin(primal(x), primal(y)) < 200) return lgamma(y) - lgamma(x);
  const auto stirling = [](const T& z) { return (1.0 / 12 - 1 / (360 * z * z)) / z; };
  return (x - 0.5) * log1p(step / x) + step * (log(y) - 1) + stirling(y) - stirling(x);
}
template <class T> T log_beta(const T& a, const T& b) {
  return primal(a) < primal(b) ? lgamma(a) - log_gamma_step(b, a) : lgamma(b) - log_gamma_step(a, b);
}
template <class T> T beta(T a, T b) { return exp(log_beta(a, b)); }

/// 1 / tgamma(x), which is smooth at the poles.
template <class T> T reciprocal_gamma(const T& x) {
  return primal(x) > 0.5 ? 1 / tgamma(x) : sin_pi(x) * tgamma(1 - x) / pi;
}
template <class T> T tgamma_delta_ratio(T x, T step) {
  return primal(x) > 0 && primal(x + step) > 0 ? exp(-log_gamma_step(x, step)) : tgamma(x) * reciprocal_gamma(x + step);
}
template <class T> T tgamma_ratio(T a, T b) { return exp(lgamma(a) - lgamma(b)); }

template <class T> T falling_factorial(T x, Whole n) {
  T product = 1;
  for (int k = 0; k < n; ++k) product *= x - k;
  return product;
}
template <class T> T rising_factorial(T x, Whole n) {
  return n < 0 ? 1 / falling_factorial(x - 1, -n) : falling_factorial(x + (n - 1), n);
}

/// The upper incomplete gamma function, over x^a exp(-x). It converges fast for x > a + 1.
template <class T> T upper_gamma_fraction(const T& a, const T& x) {
  return continued_fraction(x + 1 - a, [&](double k) { return std::pair(k * (a - k), x + (2 * k + 1) - a); });
}
template <class T> T incomplete_gamma(const T& a, const T& x, bool is_upper) {
  if (std::isinf(primal(x))) return is_upper ? 0 : 1;
  const bool is_far = primal(x) > primal(a) + 1;
  const T tail = scaled_power(x, a, -x - lgamma(a + 1)) *
                 (is_far ? a * upper_gamma_fraction(a, x) : series<T>([&](double k) { return x / (a + k); }));
  return is_far == is_upper ? tail : 1 - tail;
}
template <class T> T gamma_p(T a, T x) { return incomplete_gamma(a, x, false); }
template <class T> T gamma_q(T a, T x) { return incomplete_gamma(a, x, true); }
template <class T> T gamma_p_derivative(T a, T x) { return scaled_power(x, a - 1, -x - lgamma(a)); }
template <class T> T tgamma(T a, T x) { return gamma_q(a, x) * tgamma(a); }
template <class T> T tgamma_lower(T a, T x) { return gamma_p(a, x) * tgamma(a); }

/// x^a y^b exp(log_factor), where x + y is 1.
template <class T> T complementary_powers(const T& x, const T& a, const T& y, const T& b, const T& log_factor) {
  return primal(x) < primal(y) ? scaled_power(x, a, b * log1p(-x) + log_factor)
                               : scaled_power(y, b, a * log1p(-y) + log_factor);
}
/// ibeta(a, b, x), over x^a (1 - x)^b / (a beta(a, b)). It converges fast for x < (a + 1) / (a + b + 2).
template <class T> T beta_fraction(const T& a, const T& b, const T& x) {
  return continued_fraction(T(1), [&](double k) {
    const double m = std::floor(k / 2);
    const T factor = k == 1 ? -(a + b) : (k == 2 * m ? m * (b - m) : -(a + m) * (a + b + m)) / (a + (k - 1));
    return std::pair(factor * x / (a + k), T(1));
  });
}
/// With y = 1 - x, which the caller may know more accurately.
template <class T> T incomplete_beta(const T& a, const T& b, const T& x, const T& y) {
  // The beta function is taken one step on in a and b, where it is finite even if one of them is zero.
  const auto near_zero = [](const T& p, const T& q, const T& z, const T& rest) {
    return complementary_powers(z, p, rest, q, -log_beta(p + 1, q + 1)) * q / ((p + q) * (p + q + 1)) *
           beta_fraction(p, q, z);
  };
  return primal(x) * (primal(a + b) + 2) < primal(a) + 1 ? near_zero(a, b, x, y) : 1 - near_zero(b, a, y, x);
}
template <class T> T beta_density(const T& a, const T& b, const T& x, const T& y) {
  return complementary_powers(x, a - 1, y, b - 1, -log_beta(a, b));
}
template <class T> T ibeta(T a, T b, T x) { return incomplete_beta(a, b, x, 1 - x); }
template <class T> T ibetac(T a, T b, T x) { return incomplete_beta(b, a, 1 - x, x); }
template <class T> T ibeta_derivative(T a, T b, T x) { return beta_density(a, b, x, 1 - x); }
template <class T> T beta(T a, T b, T x) { return ibeta(a, b, x) * beta(a, b); }
template <class T> T betac(T a, T b, T x) { return ibetac(a, b, x) * beta(a, b); }

// The residual is an expression in the result r and the arguments, of which the last is a probability.
#define SG_INVERSE_1(name, residual)                                                                                   \
  template <class T> T name(Known root, T probability) {                                                               \
    return root_of(root, [](auto r, auto p) { return residual; }, probability);                                        \
  }
#define SG_INVERSE_2(name, residual)                                                                                   \
  template <class T> T name(Known root, T first, T probability) {                                                      \
    return root_of(root, [](auto r, auto u, auto p) { return residual; }, first, probability);                         \
  }
#define SG_INVERSE_3(name, residual)                                                                                   \
  template <class T> T name(Known root, T first, T second, T probability) {                                            \
    return root_of(root, [](auto r, auto u, auto v, auto p) { return residual; }, first, second, probability);         \
  }
SG_INVERSE_1(erf_inv, erf(r) - p)
SG_INVERSE_1(erfc_inv, erfc(r) - p)
SG_INVERSE_2(gamma_p_inv, gamma_p(u, r) - p)
SG_INVERSE_2(gamma_q_inv, gamma_q(u, r) - p)
SG_INVERSE_2(gamma_p_inva, gamma_p(r, u) - p)
SG_INVERSE_2(gamma_q_inva, gamma_q(r, u) - p)
SG_INVERSE_3(ibeta_inv, ibeta(u, v, r) - p)
SG_INVERSE_3(ibetac_inv, ibetac(u, v, r) - p)
SG_INVERSE_3(ibeta_inva, ibeta(r, u, v) - p)
SG_INVERSE_3(ibetac_inva, ibetac(r, u, v) - p)
SG_INVERSE_3(ibeta_invb, ibeta(u, r, v) - p)
SG_INVERSE_3(ibetac_invb, ibetac(u, r, v) - p)
#undef SG_INVERSE_1
#undef SG_INVERSE_2
#undef SG_INVERSE_3
template <class T> T ibeta_inv_output_1(Known root, T a, T b, T p) { return 1 - ibeta_inv(root, a, b, p); }
template <class T> T ibetac_inv_output_1(Known root, T a, T b, T q) { return 1 - ibetac_inv(root, a, b, q); }

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::special
