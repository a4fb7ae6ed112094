// <cmath> and <complex>. Each result is one function, so a failure names it by its index.
#pragma once

#include "common.h"

#include <complex>
#include <numbers>

// In this order: any number, any number, one in (-1, 1), one above 1.
#define EVERY_FUNCTION(call, a, b, unit, large)                                                                        \
  call(exp, a), call(exp2, a), call(expm1, a), call(log, large), call(log2, large), call(log10, large),                \
      call(log1p, unit), call(sqrt, large), call(cbrt, a), call(sin, a), call(cos, a), call(tan, unit),                \
      call(asin, unit), call(acos, unit), call(atan, a), call(sinh, a), call(cosh, a), call(tanh, a), call(asinh, a),  \
      call(acosh, large), call(atanh, unit), call(erf, a), call(erfc, a), call(lgamma, a), call(tgamma, large),        \
      call(fabs, a), b *call(floor, a), b *call(ceil, a), b *call(trunc, a), b *call(round, a), b *call(nearbyint, a), \
      b *call(rint, a), b *call(logb, a), b *call(ilogb, a), b *call(lround, a), b *call(llround, a),                  \
      b *call(lrint, a), b *call(llrint, a), call(pow, large, b), call(atan2, a, b), call(hypot, a, b),                \
      call(fmod, large, b), call(remainder, large, b), call(copysign, a, b), call(fmin, a, b), call(fmax, a, b),       \
      call(fdim, a, b), call(fdim, b, a), call(nextafter, a, b), call(fma, a, b, unit), call(ldexp, a, 3),             \
      call(scalbn, a, -2), call(scalbln, a, 2L)
#define STD_SPELLING(name, ...) std::name(__VA_ARGS__)
#define C_SPELLING(name, ...) ::name(__VA_ARGS__)
#define C_FLOAT_SPELLING(name, ...) ::name##f(__VA_ARGS__)

inline Vector std_functions(const Vector& x) {
  const double a = x[0], b = x[1], unit = std::sin(x[2]), large = 1.5 + x[3] * x[3];
  return {EVERY_FUNCTION(STD_SPELLING, a, b, unit, large)};
}

inline Vector c_functions(const Vector& x) {
  const double a = x[0], b = x[1], unit = std::sin(x[2]), large = 1.5 + x[3] * x[3];
  return {EVERY_FUNCTION(C_SPELLING, a, b, unit, large)};
}

inline Vector float_functions(const Vector& x) {
  const float a = x[0], b = x[1], unit = std::sin(x[2]), large = 1.5 + x[3] * x[3];
  return {EVERY_FUNCTION(STD_SPELLING, a, b, unit, large), EVERY_FUNCTION(C_FLOAT_SPELLING, a, b, unit, large)};
}

inline Vector functions_with_two_results(const Vector& x) {
  int power = 0, c_power = 0, quotient = 0;
  double whole = 0, c_whole = 0;
  return {std::frexp(x[0] * 9, &power) * power, ::frexp(x[1], &c_power) * c_power,
          std::modf(x[2] * 5.1, &whole) * whole, ::modf(x[3] * 3.1, &c_whole) * c_whole,
          std::remquo(x[4] * 7.1, x[0], &quotient) * quotient};
}

inline Vector mixed_argument_types(const Vector& x) {
  return {std::pow(x[0], 3),         std::pow(2, x[1]),       std::pow(x[1], -2),
          std::pow(x[2], 2.0f),      std::atan2(1, x[0]),     std::hypot(x[0], x[1], x[2]),
          std::hypot(x[0], 2),       std::fmax(x[3], 0),      std::lerp(x[0], x[1], x[2]),
          std::midpoint(x[0], x[1]), std::abs(x[1]),          std::sqrt(2) * x[0],
          std::fma(x[0], 2, x[1]),   std::numbers::pi * x[0], M_SQRT2 * x[1],
          std::pow(x[0] - x[0], 2)}; // NOLINT(misc-redundant-expression): a zero with a derivative
}

inline Vector classification(const Vector& x) {
  const double a = x[0], b = x[1], infinite = a * HUGE_VAL, undefined = b * std::nan("");
  return {std::isnan(undefined) ? a : b,  std::isinf(infinite) ? a : b,     std::isfinite(a) ? a : b,
          std::isnormal(a) ? a : b,       std::signbit(b) ? a : b,          std::fpclassify(a) == FP_NORMAL ? a : b,
          std::isgreater(a, b) ? a : b,   std::isless(a, b) ? a : b,        std::isgreaterequal(a, b) ? a : b,
          std::islessequal(a, b) ? a : b, std::islessgreater(a, b) ? a : b, std::isunordered(a, undefined) ? a : b,
          std::fmin(undefined, a),        std::fmin(INFINITY, b),           (a <=> b) < 0 ? a : b};
}

inline Vector complex_functions(const Vector& x) {
  using Complex = std::complex<double>;
  using namespace std::complex_literals;
  const Complex z(x[0], x[1]), w = x[2] + x[3] * 1i;
  Complex changed = z;
  changed *= changed;
  changed /= w;
  changed -= x[4];
  changed.imag(changed.imag() * x[5]);
  Vector parts{std::abs(z), std::arg(z), std::norm(w), std::real(z * w), std::imag(z / w)};
  for (const Complex& each :
       {changed, -z, x[4] / z, x[4] - z, std::conj(z), std::polar(x[0] * x[0], x[1]), std::exp(z), std::log(z),
        std::log10(z), std::sqrt(z), std::pow(z, 3), std::pow(z, x[4]), std::pow(z, w), std::sin(z), std::cos(z),
        std::tan(z), std::sinh(z), std::cosh(z), std::tanh(z)})
    parts.insert(parts.end(), {each.real(), each.imag()});
  return parts;
}

inline Vector complex_functions_far_out(const Vector& x) {
  const std::complex<double> wide(x[0] * 900, x[1]), tall(x[2], x[3] * 900), huge(x[4] * 1e9, x[5] * 1e9);
  Vector parts;
  for (const auto& each : {std::tanh(wide), std::tan(tall), std::asinh(huge), std::asinh(-huge), std::asin(huge)})
    parts.insert(parts.end(), {each.real(), each.imag()});
  return parts;
}

/// Long enough for two strips, and a last vector that is not full.
template <class Real> Vector maths_over_arrays(const Vector& x) {
  constexpr std::size_t n = 141;
  std::vector<Real> u(n), v(n);
  for (std::size_t i = 0; i < n; ++i) u[i] = static_cast<Real>(x[i % x.size()] * static_cast<double>(i) / n);
  for (int step = 0; step < 2; ++step) {
    for (std::size_t i = 0; i < n; ++i) {
      u[i] = std::sin(u[i]);
      v[i] += std::tanh(std::exp(u[i]) - 1) * std::sqrt(2 + u[i]);
    }
    // Each pass reads what the last one wrote, so this must not go by strips.
    for (std::size_t i = 1; i < n; ++i) v[i] = std::atan(v[i - 1]) / 2 + v[i] / 4;
  }
  return {u[0], u[127], u[128], v[70], v[128], v[n - 1]};
}

inline Vector arrays_of_doubles(const Vector& x) { return maths_over_arrays<double>(x); }
inline Vector arrays_of_floats(const Vector& x) { return maths_over_arrays<float>(x); }
