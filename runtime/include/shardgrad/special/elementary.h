// The functions that Boost.Math has for accuracy, for rounding and for taking numbers apart.
#pragma once

#include <shardgrad/special/derivative.h>
#include <shardgrad/special/expansions.h>

namespace shardgrad::detail::inline SG_SIMD_TARGET::special {

template <class T> T log1pmx(T x) {
  if (std::fabs(primal(x)) > 0.25) return log1p(x) - x;
  return -x * x / 2 * series<T>([&](double k) { return -x * ((k + 1) / (k + 2)); });
}
template <class T> T sqrt1pm1(T x) { return x / (1 + sqrt(1 + x)); }
template <class T> T powm1(T x, T y) { return pow(x, y) - 1; }
template <class T> T hypot(T x, T y) {
  const double scale = std::hypot(primal(x), primal(y));
  return scale == 0 ? T(0) : scale * sqrt(square(x / scale) + square(y / scale));
}

template <class T> T sinc_pi(T x) {
  if (std::fabs(primal(x)) > 1) return sin(x) / x;
  return series<T>([&](double k) { return -x * x / (2 * k * (2 * k + 1)); });
}
template <class T> T sinhc_pi(T x) {
  if (std::fabs(primal(x)) > 1) return sinh(x) / x;
  return series<T>([&](double k) { return x * x / (2 * k * (2 * k + 1)); });
}

template <class T> T round(Known value, T /*x*/) { return value.value; }
template <class T> T trunc(Known value, T /*x*/) { return value.value; }
template <class T> T modf(T x) { return x - std::trunc(primal(x)); }
template <class T> T modf_output_1(T x) { return std::trunc(primal(x)); }
template <class T> T ulp(Known value, T /*x*/) { return value.value; }
template <class T> T changesign(T x) { return -x; }
template <class T> T copysign(T x, T y) { return std::signbit(primal(x)) == std::signbit(primal(y)) ? x : -x; }
template <class T> T float_next(T x) { return x; }
template <class T> T float_prior(T x) { return x; }
template <class T> T nextafter(T x, T /*towards*/) { return x; }

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::special
