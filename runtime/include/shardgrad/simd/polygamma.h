// lgamma for threads, and its derivatives, which <cmath> lacks.
#pragma once

#include <shardgrad/simd/target.h>

#include <cmath>
#include <concepts>
#include <limits>

namespace shardgrad::detail::inline SG_SIMD_TARGET {
namespace simd {

// std::lgamma writes the global signgam, on which threads would race.
template <class T> T reentrant_lgamma(T x) {
#if defined(__GLIBC__)
  int sign = 0;
  return static_cast<T>(::lgamma_r(x, &sign));
#else
  return std::lgamma(x);
#endif
}

// The sum of (x + k)^-power over k >= 0, for x >= 0.
SG_HOST_DEVICE inline double hurwitz_zeta(int power, double x) {
  const auto term = [power](double base) {
    const double inverse = 1 / base;
    double product = inverse;
    for (int k = 1; k < power; ++k) product *= inverse;
    return product;
  };
  double sum = 0;
  for (; x < 10 + 2 * power; x += 1) sum += term(x);
  // The rest is the series of Euler and Maclaurin.
  constexpr double bernoulli[] = {1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730, 7.0 / 6};
  double series = 0.5, factor = power / (2 * x), index = 2;
  for (const double number : bernoulli) {
    series += number * factor;
    factor *= (power + index - 1) * (power + index) / ((index + 1) * (index + 2) * x * x);
    index += 2;
  }
  return std::isinf(x) ? 0 : sum + term(x) * (x / (power - 1) + series);
}

} // namespace simd

// NaN at the negative integers, where the two sides of the pole disagree.
SG_HOST_DEVICE inline double digamma(double x) {
  if (x == 0) return -1 / x;
  double sum = 0;
  if (x < 0) {
    // psi(x) = psi(1 - x) - pi cot(pi x). Taking the period off x is exact; taking it off pi x would not be.
    constexpr double pi = 0x1.921fb54442d18p+1;
    const double fraction = x - std::round(x);
    if (fraction == 0) return std::numeric_limits<double>::quiet_NaN();
    sum = -pi / std::tan(pi * fraction);
    x = 1 - x;
  }
  // psi(x) = psi(x + 1) - 1 / x, until the asymptotic series has converged to double precision.
  for (; x < 10; x += 1) sum -= 1 / x;
  constexpr double bernoulli_over_index[] = {1.0 / 12,  -691.0 / 32760, 1.0 / 132, -1.0 / 240,
                                             1.0 / 252, -1.0 / 120,     1.0 / 12};
  const double inverse_square = 1 / (x * x);
  double series = 0;
  for (const double coefficient : bernoulli_over_index) series = (series + coefficient) * inverse_square;
  return sum + (std::log(x) - (0.5 / x) - series);
}

// A derivative of digamma, of this whole order.
SG_HOST_DEVICE inline double polygamma(double x, double order) {
  if (order == 0) return digamma(x);
  const int power = static_cast<int>(order) + 1;
  const double sign = power % 2 == 0 ? 1 : -1;
  double sum = 0;
  if (x < 0) {
    sum = simd::hurwitz_zeta(power, x - std::floor(x)) +
          sign * (simd::hurwitz_zeta(power, std::ceil(x) - x) - simd::hurwitz_zeta(power, 1 - x));
  } else {
    sum = simd::hurwitz_zeta(power, x);
  }
  for (int k = 2; k < power; ++k) sum *= k;
  return sign * sum;
}

template <std::floating_point T> SG_HOST_DEVICE T digamma(T x) {
  return static_cast<T>(digamma(static_cast<double>(x)));
}
template <std::floating_point T> SG_HOST_DEVICE T polygamma(T x, T order) {
  return static_cast<T>(polygamma(static_cast<double>(x), static_cast<double>(order)));
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
