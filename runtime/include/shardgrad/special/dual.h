// Dual numbers, which nest for higher derivatives, and the elementary functions of them.
#pragma once

#include <shardgrad/simd/polygamma.h>

#include <cmath>
#include <limits>
#include <numbers>

namespace shardgrad::detail::inline SG_SIMD_TARGET::special {

using std::acosh, std::asinh, std::atan, std::atanh, std::cbrt, std::cos, std::cosh, std::erf, std::erfc, std::exp,
    std::expm1, std::log, std::log1p, std::pow, std::sin, std::sinh, std::sqrt, std::tgamma;
using std::numbers::inv_sqrtpi, std::numbers::pi, std::numbers::sqrt2, std::numbers::sqrt3;

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

inline double primal(double x) { return x; }
inline double magnitude(double x) { return std::fabs(x); }
inline bool is_constant(double /*x*/) { return true; }
inline double or_zero(double x, double y) { return x == 0 || y == 0 ? 0 : x * y; }

/// `T` is double or another Dual. It has no comparisons: a branch on `primal` must pick among formulas that each hold
/// all around the point.
template <class T> struct Dual {
  T value{}, slope{};

  Dual() = default;
  Dual(double constant) : value(constant) {}
  Dual(const T& at, const T& rate) : value(at), slope(rate) {}

  friend Dual operator-(const Dual& x) { return {-x.value, -x.slope}; }
  friend Dual operator+(const Dual& x, const Dual& y) { return {x.value + y.value, x.slope + y.slope}; }
  friend Dual operator-(const Dual& x, const Dual& y) { return {x.value - y.value, x.slope - y.slope}; }
  friend Dual operator*(const Dual& x, const Dual& y) {
    return {x.value * y.value, or_zero(x.slope, y.value) + or_zero(x.value, y.slope)};
  }
  friend Dual operator/(const Dual& x, const Dual& y) {
    const T quotient = x.value / y.value;
    return {quotient, or_zero(x.slope - or_zero(quotient, y.slope), 1 / y.value)};
  }
  Dual& operator+=(const Dual& x) { return *this = *this + x; }
  Dual& operator*=(const Dual& x) { return *this = *this * x; }
};

template <class T> double primal(const Dual<T>& x) { return primal(x.value); }
/// Of the value and all the derivatives together.
template <class T> double magnitude(const Dual<T>& x) { return magnitude(x.value) + magnitude(x.slope); }
template <class T> bool is_constant(const Dual<T>& x) { return is_constant(x.value) && magnitude(x.slope) == 0; }
/// A product in which zero cancels an infinite factor.
template <class T> Dual<T> or_zero(const Dual<T>& x, const Dual<T>& y) {
  return {or_zero(x.value, y.value), or_zero(x.slope, y.value) + or_zero(x.value, y.slope)};
}

inline bool is_whole(double x) { return x == std::floor(x); }
template <class T> T square(const T& x) { return x * x; }

/// The derivative of `function`, which takes a number of any depth, at `x`.
template <class F, class T> T slope_of(F function, const T& x) { return function(Dual<T>(x, 1)).slope; }
/// `x`, as a constant for `slope_of`.
template <class T> Dual<T> held(const T& x) { return {x, 0}; }

inline double lgamma(double x) { return simd::reentrant_lgamma(x); }
inline double digamma(double x) { return SG_SIMD_TARGET::digamma(x); }
// Both are exact at their zeros.
inline double sin_pi(double x) {
  const double nearest = std::round(x), sine = std::sin(pi * (x - nearest));
  return is_whole(nearest / 2) ? sine : -sine;
}
inline double cos_pi(double x) { return sin_pi(0.5 - std::fabs(std::remainder(x, 2))); }
inline double magnitude_with_kink(double x) { return std::fabs(x); }

inline double nth_polygamma(int n, double x) { return SG_SIMD_TARGET::polygamma(x, static_cast<double>(n)); }
template <class T> Dual<T> nth_polygamma(int n, const Dual<T>& x) {
  return {nth_polygamma(n, x.value), or_zero(x.slope, nth_polygamma(n + 1, x.value))};
}

// The slope is an expression in the argument x and the result r.
#define SG_WITH_SLOPE(name, ...)                                                                                       \
  template <class T> Dual<T> name(const Dual<T>& argument) {                                                           \
    const T x = argument.value, r = name(x);                                                                           \
    return {r, magnitude(argument.slope) == 0 ? T() : or_zero(argument.slope, T(__VA_ARGS__))};                        \
  }
SG_WITH_SLOPE(exp, r)
SG_WITH_SLOPE(expm1, exp(x))
SG_WITH_SLOPE(log, 1 / x)
SG_WITH_SLOPE(log1p, 1 / (1 + x))
SG_WITH_SLOPE(sqrt, 0.5 / r)
SG_WITH_SLOPE(cbrt, 1 / (3 * r * r))
SG_WITH_SLOPE(sin, cos(x))
SG_WITH_SLOPE(cos, -sin(x))
SG_WITH_SLOPE(sin_pi, pi* cos_pi(x))
SG_WITH_SLOPE(cos_pi, -pi* sin_pi(x))
SG_WITH_SLOPE(sinh, cosh(x))
SG_WITH_SLOPE(cosh, sinh(x))
SG_WITH_SLOPE(atan, 1 / (1 + x * x))
SG_WITH_SLOPE(asinh, 1 / sqrt(1 + x * x))
SG_WITH_SLOPE(acosh, 1 / (sqrt(x - 1) * sqrt(x + 1)))
SG_WITH_SLOPE(atanh, 1 / ((1 - x) * (1 + x)))
SG_WITH_SLOPE(erf, 2 * inv_sqrtpi * exp(-x * x))
SG_WITH_SLOPE(erfc, -2 * inv_sqrtpi * exp(-x * x))
SG_WITH_SLOPE(digamma, nth_polygamma(1, x))
SG_WITH_SLOPE(lgamma, digamma(x))
SG_WITH_SLOPE(tgamma, r* digamma(x))
SG_WITH_SLOPE(magnitude_with_kink, (primal(x) > 0) - (primal(x) < 0))
#undef SG_WITH_SLOPE

/// Whole powers stay finite at a zero base, and a zero power does not change with its exponent.
template <class T> Dual<T> pow(const Dual<T>& x, const Dual<T>& y) {
  const T r = pow(x.value, y.value);
  T slope{};
  if (magnitude(x.slope) != 0) slope += or_zero(x.slope, or_zero(y.value, pow(x.value, y.value - 1)));
  if (magnitude(y.slope) != 0) slope += or_zero(y.slope, or_zero(r, log(x.value)));
  return {r, slope};
}

/// x^power * exp(log_factor), also where x is zero or one of the two would overflow.
template <class T> T scaled_power(const T& x, const T& power, const T& log_factor) {
  const bool is_moderate = std::fabs(primal(log_factor)) < 300;
  if (primal(x) == 0 && !is_moderate) return 0;
  if (primal(x) == 0 || (is_moderate && std::fabs(primal(power) * std::log(primal(x))) < 300))
    return pow(x, power) * exp(log_factor);
  return exp(power * log(x) + log_factor);
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::special
