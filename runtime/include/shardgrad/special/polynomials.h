// Orthogonal polynomials and spherical harmonics, by their recurrences.
#pragma once

#include <cstdlib>
#include <shardgrad/special/derivative.h>

namespace shardgrad::detail::inline SG_SIMD_TARGET::special {

/// Member n of the sequence that starts with `first` and `second`, and whose member k + 1 is next(k, p[k], p[k - 1]).
template <class T, class F> T by_recurrence(int n, T first, T second, F next) {
  for (int k = 1; k < n; ++k) first = std::exchange(second, next(static_cast<double>(k), second, first));
  return n == 0 ? first : second;
}

template <class T> T hermite(Whole n, T x) {
  return by_recurrence(n, T(1), 2 * x, [&](double k, T p, T q) { return 2 * (x * p - k * q); });
}
template <class T> T assoc_laguerre(Whole n, Whole m, T x) {
  const double a = m;
  return by_recurrence(n, T(1), 1 + a - x,
                       [&](double k, T p, T q) { return ((2 * k + 1 + a - x) * p - (k + a) * q) / (k + 1); });
}
template <class T> T laguerre(Whole n, T x) { return assoc_laguerre(n, 0, x); }
template <class T> T laguerre(Whole n, Whole m, T x) { return assoc_laguerre(n, m, x); }

template <class T> T chebyshev_t(Whole n, T x) {
  return by_recurrence(n, T(1), x, [&](double, T p, T q) { return 2 * x * p - q; });
}
template <class T> T chebyshev_u(Whole n, T x) {
  return by_recurrence(n, T(1), 2 * x, [&](double, T p, T q) { return 2 * x * p - q; });
}
template <class T> T chebyshev_t_prime(Whole n, T x) { return n == 0 ? T(0) : n.count * chebyshev_u(n - 1, x); }

/// The associated Legendre function of order m, given that of degree m.
template <class T> T raise_degree(int degree, int m, const T& x, const T& lowest) {
  if (m > degree) return 0;
  return by_recurrence(degree - m, lowest, (2 * m + 1) * x * lowest,
                       [&](double k, T p, T q) { return ((2 * (k + m) + 1) * x * p - (k + 2 * m) * q) / (k + 1); });
}
/// Without the phase of Condon and Shortley.
template <class T> T assoc_legendre(Whole degree, Whole m, T x) {
  double odd_factorial = 1;
  for (int k = 1; k <= m && k <= degree; ++k) odd_factorial *= 2 * k - 1;
  return raise_degree(degree, m, x, odd_factorial * pow((1 - x) * (1 + x), T(m / 2.0)));
}
template <class T> T legendre(Whole degree, T x) { return raise_degree(degree, 0, x, T(1)); }

// Boost's have the phase, and allow a negative degree or order.
template <class T> T legendre_p(Whole degree, T x) { return legendre(degree < 0 ? -degree - 1 : degree.count, x); }
template <class T> T legendre_p(Whole degree, Whole order, T x) {
  const int l = degree < 0 ? -degree - 1 : degree.count, m = std::abs(order);
  if (m > l) return 0;
  return assoc_legendre(l, m, x) * (order < 0 ? std::exp(lgamma(l - m + 1.0) - lgamma(l + m + 1.0)) : cos_pi(m));
}
template <class T> T legendre_p_prime(Whole degree, T x) {
  return slope_of([&](auto at) { return legendre_p(degree, at); }, x);
}
template <class T> T legendre_q(Whole degree, T x) {
  return by_recurrence(degree, atanh(x), x * atanh(x) - 1,
                       [&](double k, T p, T q) { return ((2 * k + 1) * x * p - k * q) / (k + 1); });
}

/// A spherical harmonic at azimuth 0, for m >= 0. Each step is normalised, so that no degree overflows.
template <class T> T polar_harmonic(int degree, int m, const T& sine, const T& cosine) {
  if (m > degree) return 0;
  T lowest = inv_sqrtpi / 2;
  for (int k = 1; k <= m; ++k) lowest *= -std::sqrt(1 + 0.5 / k) * sine;
  const auto weight = [m](double l) { return std::sqrt((4 * l * l - 1) / ((l - m) * (l + m))); };
  return by_recurrence(degree - m, lowest, weight(m + 1) * cosine * lowest,
                       [&](double k, T p, T q) { return weight(m + k + 1) * (cosine * p - q / weight(m + k)); });
}
template <class T> T sph_legendre(Whole degree, Whole m, T polar) {
  const T sine = sin(polar);
  return polar_harmonic(degree, m, primal(sine) < 0 ? -sine : sine, cos(polar));
}
template <class T> T signed_harmonic(int degree, int m, const T& polar) {
  return (m < 0 ? cos_pi(m) : 1) * polar_harmonic(degree, std::abs(m), sin(polar), cos(polar));
}
template <class T> T spherical_harmonic_r(Whole degree, Whole m, T polar, T azimuth) {
  return signed_harmonic(degree, m, polar) * cos(m.count * azimuth);
}
template <class T> T spherical_harmonic_i(Whole degree, Whole m, T polar, T azimuth) {
  return signed_harmonic(degree, m, polar) * sin(m.count * azimuth);
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::special
