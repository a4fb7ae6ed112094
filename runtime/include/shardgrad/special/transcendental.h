// The zeta, hypergeometric and Lambert functions, exponential integrals, and Owen's T.
#pragma once

#include <shardgrad/special/bessel.h>

namespace shardgrad::detail::inline SG_SIMD_TARGET::special {

/// The alternating series, accelerated as by Cohen, Rodriguez Villegas and Zagier, and reflected for negative s.
template <class T> T zeta(T s) {
  if (primal(s) < -0.5) return sin_pi(s / 2) / pi * exp(s * std::log(2 * pi) + lgamma(1 - s)) * zeta(1 - s);
  constexpr int terms = 28;
  const double scale = std::cosh(terms * std::acosh(3.0));
  double step = -1, weight = -scale;
  T sum = 0;
  for (int k = 0; k < terms; ++k) {
    weight = step - weight;
    sum += weight * exp(-s * std::log(k + 1.0));
    step *= (k + terms) * (k - terms) / ((k + 0.5) * (k + 1));
  }
  return -sum / (scale * expm1((1 - s) * std::numbers::ln2));
}
template <class T> T riemann_zeta(T s) { return zeta(s); }

/// Ei(x) less the logarithm of its size.
inline double smooth_part_of_ei(double x) {
  return std::numbers::egamma + x * series<double>([&](double k) { return x * k / square(k + 1); });
}
inline double exponential_integral(int n, double x) {
  if (x == 0) return n > 1 ? 1.0 / (n - 1) : std::numeric_limits<double>::infinity();
  if (n > 0 && x > 1) return std::exp(-x) * upper_gamma_fraction(1.0 - n, x);
  if (n <= 0) return (std::exp(-x) - (n == 0 ? 0 : n * exponential_integral(n + 1, x))) / x;
  double value = -smooth_part_of_ei(-x) - std::log(x);
  for (int k = 1; k < n; ++k) value = (std::exp(-x) - x * value) / k;
  return value;
}
template <class T> Dual<T> exponential_integral(int n, const Dual<T>& x) {
  return {exponential_integral(n, x.value), or_zero(x.slope, -exponential_integral(n - 1, x.value))};
}
template <class T> T expint(Whole n, T x) { return exponential_integral(n, x); }
inline double expint(double x) { return x < 0 ? -exponential_integral(1, -x) : smooth_part_of_ei(x) + std::log(x); }
template <class T> Dual<T> expint(const Dual<T>& x) {
  return {expint(x.value), or_zero(x.slope, exp(x.value) / x.value)};
}

template <class T> T lambert_w0(Known root, T x) {
  // The logarithm keeps the residual finite for the largest arguments.
  if (root.value > 1) return root_of(root, [](auto w, auto z) { return w + log(w / z); }, x);
  return root_of(root, [](auto w, auto z) { return w * exp(w) - z; }, x);
}
template <class T> T lambert_wm1(Known root, T x) { return lambert_w0(root, x); }
template <class T> T lambert_w0_prime(Known slope, T x) {
  const double share = primal(x) * slope.value; // w / (1 + w)
  return slope_of([&](auto at) { return lambert_w0(share / (1 - share), at); }, x);
}
template <class T> T lambert_wm1_prime(Known slope, T x) { return lambert_w0_prime(slope, x); }

/// Only to the few digits that `derivative` checks.
inline double owens_t(double h, double a) {
  const double end = std::atan(a), step = 1.0 / 16;
  return end * step / (8 * pi) * sum_outwards(0, [&](double k) {
           const double u = std::sinh(k * step), angle = end * std::tanh(u);
           return 2 * std::exp(-square(h / std::cos(angle)) / 2) * std::cosh(k * step) / square(std::cosh(u));
         });
}
template <class T> Dual<T> owens_t(Dual<T> h, Dual<T> a) {
  const T bell = exp(-square(h.value) / 2), spread = 1 + square(a.value);
  return {owens_t(h.value, a.value),
          or_zero(h.slope, -inv_sqrtpi / (2 * sqrt2) * bell * erf(a.value * h.value / sqrt2)) +
              or_zero(a.slope, exp(-square(h.value) * spread / 2) / (2 * pi * spread))};
}

template <class T> T hypergeometric_1F0(T a, T z) { return pow(1 - z, -a); }
template <class T> T hypergeometric_0F1(T b, T z) {
  if (primal(z) > -4 - std::fabs(primal(b))) return bessel_series(b, z);
  return tgamma(b) * pow(-z, (1 - b) / 2) * hankel(b - 1, 2 * sqrt(-z)).j;
}
template <class T> T hypergeometric_1F1(T a, T b, T z) {
  // Kummer's transformation stops the terms from alternating, unless those of a negative a already do not.
  if (primal(z) < -1 && !(is_fixed_and_whole(a) && primal(a) <= 0)) return exp(z) * hypergeometric_1F1(b - a, b, -z);
  const double least = std::fmax(primal(z), 1 - primal(b));
  return series<T>([&](double k) { return (a + (k - 1)) * z / ((b + (k - 1)) * k); }, least);
}
template <class T> T conf_hyperg(T a, T b, T z) { return hypergeometric_1F1(a, b, z); }

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::special
