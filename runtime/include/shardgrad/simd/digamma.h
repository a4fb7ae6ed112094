// The digamma function: the derivative of lgamma, which <cmath> lacks.
#pragma once

#include <shardgrad/simd/native.h>

#include <cmath>
#include <limits>

namespace shardgrad::detail::inline SG_SIMD_TARGET {

// NaN at the negative integers, where the two sides of the pole disagree.
inline double digamma(double x) {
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

// The derivative of digamma, for second derivatives of lgamma.
inline double trigamma(double x) {
  if (x <= 0) {
    constexpr double pi = 0x1.921fb54442d18p+1;
    const double sine = std::sin(pi * (x - std::round(x)));
    return pi * pi / (sine * sine) - trigamma(1 - x);
  }
  double sum = 0;
  for (; x < 16; x += 1) sum += 1 / (x * x);
  // The asymptotic series, whose coefficients are the Bernoulli numbers.
  const double s = 1 / (x * x);
  return sum + s / 2 + (1 + s * (1.0 / 6 + s * (-1.0 / 30 + s * (1.0 / 42 + s * (-1.0 / 30 + s * (5.0 / 66)))))) / x;
}

inline float trigamma(float x) { return static_cast<float>(trigamma(static_cast<double>(x))); }
inline long double digamma(long double x) { return digamma(static_cast<double>(x)); }
inline long double trigamma(long double x) { return trigamma(static_cast<double>(x)); }
inline float digamma(float x) { return static_cast<float>(digamma(static_cast<double>(x))); }

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
