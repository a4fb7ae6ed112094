// Every function of <cmath> and <complex> that the tool knows, chosen by number.
#pragma once

#include <shardgrad/shardgrad.h>

#include <array>
#include <cmath>
#include <complex>
#include <vector>

// ROW(name, expression in x, y and z, its slope by x, its slope by y). The slopes are evaluated in long double.
// clang-format off
#define REAL_FUNCTIONS(ROW) \
  ROW(exp, exp(x), exp(x), 0) \
  ROW(exp2, exp2(x), exp2(x) * log(2.0L), 0) \
  ROW(exp10, exp10_of(x), pow(10, x) * log(10.0L), 0) \
  ROW(expm1, expm1(x), exp(x), 0) \
  ROW(log, log(x), 1 / x, 0) \
  ROW(log2, log2(x), 1 / (x * log(2.0L)), 0) \
  ROW(log10, log10(x), 1 / (x * log(10.0L)), 0) \
  ROW(log1p, log1p(x), 1 / (1 + x), 0) \
  ROW(sqrt, sqrt(x), pow(x, -0.5L) / 2, 0) \
  ROW(cbrt, cbrt(x), pow(x * x, -1 / 3.0L) / 3, 0) \
  ROW(sin, sin(x), cos(x), 0) \
  ROW(cos, cos(x), -sin(x), 0) \
  ROW(tan, tan(x), pow(cos(x), -2), 0) \
  ROW(asin, asin(x), pow(1 - x * x, -0.5L), 0) \
  ROW(acos, acos(x), -pow(1 - x * x, -0.5L), 0) \
  ROW(atan, atan(x), 1 / (1 + x * x), 0) \
  ROW(sinh, sinh(x), cosh(x), 0) \
  ROW(cosh, cosh(x), sinh(x), 0) \
  ROW(tanh, tanh(x), pow(cosh(x), -2), 0) \
  ROW(asinh, asinh(x), pow(x * x + 1, -0.5L), 0) \
  ROW(acosh, acosh(x), pow(x * x - 1, -0.5L), 0) \
  ROW(atanh, atanh(x), 1 / (1 - x * x), 0) \
  ROW(erf, erf(x), exp(-x * x) / sqrt(atan(1.0L)), 0) \
  ROW(erfc, erfc(x), -exp(-x * x) / sqrt(atan(1.0L)), 0) \
  ROW(lgamma, lgamma(x), digamma_by_differences(x), 0) \
  ROW(tgamma, tgamma(x), tgamma(x) * digamma_by_differences(x), 0) \
  ROW(pow, pow(x, y), y * pow(x, y) / x, pow(x, y) * log(x)) \
  ROW(atan2, atan2(x, y), y / (x * x + y * y), -x / (x * x + y * y)) \
  ROW(hypot, hypot(x, y), x / sqrt(x * x + y * y), y / sqrt(x * x + y * y))

// These must give the library's bits, in a tile too.
#define EXACT_FUNCTIONS(ROW) \
  ROW(fabs, fabs(x), x / fabs(x), 0) \
  ROW(floor, floor(x), 0, 0) \
  ROW(ceil, ceil(x), 0, 0) \
  ROW(trunc, trunc(x), 0, 0) \
  ROW(round, round(x), 0, 0) \
  ROW(nearbyint, nearbyint(x), 0, 0) \
  ROW(logb, logb(x), 0, 0) \
  ROW(fmod, fmod(x, y), 1, -trunc(x / y)) \
  ROW(remainder, remainder(x, y), 1, -nearbyint(x / y)) \
  ROW(copysign, copysign(x, y), copysign(x, y) / x, 0) \
  ROW(fmin, fmin(x, y) + 0, x <= y, y < x) \
  ROW(fmax, fmax(x, y) + 0, y <= x, x < y) \
  ROW(fdim, fdim(x, y), y < x, -(y < x)) \
  ROW(nextafter, nextafter(x, y), 1, 0) \
  ROW(fma, fma(x, y, z), y, x) \
  ROW(lerp_to_end, lerp(x, y, T(1)), 0, 1) \
  ROW(lerp_of_equals, lerp(x, x, y), fabs(y) < 100 && x != 0 ? 1 : NAN, 0) \
  ROW(ldexp_down, ldexp(x, -lowest_power<T>), ldexp(1.0L, -lowest_power<T>), 0) \
  ROW(ldexp_far_up, ldexp(x, 2 * lowest_power<T> - 52), ldexp(1.0L, 2 * lowest_power<T> - 52), 0) \
  ROW(scalbln, scalbln(x, -(1L << 40)), 0, 0) \
  ROW(frexp, fraction_of(x), fraction_of(x) / x, 0) \
  ROW(modf, rest_of(x), 1, 0) \
  ROW(remquo, quotient_of(x, y), 0, 0) \
  ROW(classes, T(isnan(x) + 2 * isinf(x) + 4 * isfinite(x) + 8 * (x == x && signbit(x))), 0, 0) \
  ROW(floor_through_memory, floor_of_stored_ratio(x), 0, 0)

// ROW(name, expression in z and w, its derivative by z). The derivative may use the value, r.
#define COMPLEX_FUNCTIONS(ROW) \
  ROW(divide, z / w, 1.0L / w) \
  ROW(invert, w / z, -r / z) \
  ROW(exp, exp(z), r) \
  ROW(log, log(z), 1.0L / z) \
  ROW(sqrt, sqrt(z), 0.5L / r) \
  ROW(pow, pow(z, w), w * pow(z, w - 1.0L)) \
  ROW(real_pow, pow(z, w.real()), w.real() * pow(z, w.real() - 1)) \
  ROW(sin, sin(z), cos(z)) \
  ROW(cos, cos(z), -sin(z)) \
  ROW(tan, tan(z), 1.0L / (cos(z) * cos(z))) \
  ROW(sinh, sinh(z), cosh(z)) \
  ROW(cosh, cosh(z), sinh(z)) \
  ROW(tanh, tanh(z), 1.0L / (cosh(z) * cosh(z))) \
  ROW(asin, asin(z), asin_slope(z)) \
  ROW(acos, acos(z), -asin_slope(z)) \
  ROW(atan, atan(z), 1.0L / ((z - WideComplex(0, 1)) * (z + WideComplex(0, 1)))) \
  ROW(asinh, asinh(z), asin_slope({-z.imag(), z.real()})) \
  ROW(acosh, acosh(z), 1.0L / (sqrt(z - 1.0L) * sqrt(z + 1.0L))) \
  ROW(atanh, atanh(z), 1.0L / ((1.0L - z) * (1.0L + z)))
// clang-format on

namespace library {
using namespace std; // the rows name its functions bare

#define AS_NAME(name, ...) name,
enum class RealFunction { REAL_FUNCTIONS(AS_NAME) EXACT_FUNCTIONS(AS_NAME) };
enum class ComplexFunction { COMPLEX_FUNCTIONS(AS_NAME) };

/// Takes a number near 1 to where a subnormal has three bits.
template <class T> constexpr int lowest_power = numeric_limits<T>::digits - numeric_limits<T>::min_exponent - 2;

template <class T> T exp10_of(T x) { return static_cast<T>(::exp10(static_cast<double>(x))); }

template <class T> T fraction_of(T x) {
  int power = 0;
  return frexp(x, &power);
}

template <class T> T rest_of(T x) {
  T whole = 0;
  return modf(x, &whole);
}

template <class T> T quotient_of(T x, T y) {
  int quotient = 0;
  return isnan(remquo(x, y, &quotient)) ? 0 : static_cast<T>(quotient % 8);
}

template <class T> T floor_of_stored_ratio(T x) {
  const array<T, 2> digits{log(x) / log(T(10)), log(x) / log(T(3))};
  return floor(digits[x < 500 ? 1 : 0]);
}

template <class T> T real_function(RealFunction function, T x, T y, T z) {
#define AS_CASE(name, expression, ...)                                                                                 \
  case RealFunction::name: return expression;
  switch (function) { REAL_FUNCTIONS(AS_CASE) EXACT_FUNCTIONS(AS_CASE) }
#undef AS_CASE
  return 0;
}

template <class T> using Triples = vector<array<T, 3>>;

template <class T> SG_DIFFERENTIABLE vector<T> at_each(RealFunction function, const Triples<T>& points) {
  return shardgrad::gather(shardgrad::map(shardgrad::range(points.size()), [&](size_t i) {
    return real_function(function, points[i][0], points[i][1], points[i][2]);
  }));
}
template vector<double> at_each(RealFunction, const Triples<double>&);
template vector<float> at_each(RealFunction, const Triples<float>&);

template <class T>
SG_DIFFERENTIABLE complex<T> complex_function(ComplexFunction function, complex<T> z, SG_CONST complex<T> w) {
#define AS_CASE(name, expression, ...)                                                                                 \
  case ComplexFunction::name: return expression;
  switch (function) { COMPLEX_FUNCTIONS(AS_CASE) }
#undef AS_CASE
  return {};
}
template complex<double> complex_function(ComplexFunction, complex<double>, complex<double>);
template complex<float> complex_function(ComplexFunction, complex<float>, complex<float>);

} // namespace library
