// Functions of <cmath> and <complex> whose library code works on bits, or has special cases that are not kinks.
#pragma once

#include "intrinsics.h"

#ifdef _GLIBCXX_CMATH
#include <shardgrad/ad/complex_values.h>
#include <shardgrad/special/formulas.h>

#include <concepts>
#include <limits>

namespace shardgrad::prelude {
namespace math {

using intrinsic::stop_gradient;

template <std::floating_point T> constexpr T infinity = std::numeric_limits<T>::infinity();

template <std::signed_integral T> T abs(T x) { return x < 0 ? -x : x; }
inline long labs(long x) { return math::abs(x); }
inline long long llabs(long long x) { return math::abs(x); }

template <std::floating_point T> bool isnan(T x) { return !(x <= infinity<T>); }
template <std::floating_point T> bool isinf(T x) { return std::fabs(x) == infinity<T>; }
template <std::floating_point T> bool isfinite(T x) { return std::fabs(x) < infinity<T>; }
template <std::floating_point T> bool signbit(T x) { return std::copysign(T(1), x) < 0; }

// Out of range, these give what x86 does.
template <std::floating_point T> long lrint(T x) {
  return std::fabs(x) < T(0x1p63) ? static_cast<long>(std::nearbyint(x)) : std::numeric_limits<long>::min();
}
template <std::floating_point T> long lround(T x) { return math::lrint(std::round(x)); }
template <std::floating_point T> long long llrint(T x) { return math::lrint(x); }
template <std::floating_point T> long long llround(T x) { return math::lround(x); }

// The reentrant form, which Eigen calls.
template <std::floating_point T> T lgamma_r(T x, int* sign) {
  *sign = x < 0 && std::fmod(std::floor(x), T(2)) != 0 ? -1 : 1;
  return std::lgamma(x);
}
inline float lgammaf_r(float x, int* sign) { return math::lgamma_r(x, sign); }

// For a special case whose value is not quite that of the formula, while its slope is.
template <std::floating_point T> T with_slope_of(T formula, T value) {
  if (math::isfinite(formula)) return stop_gradient(value) - (stop_gradient(formula) - formula);
  return formula == value ? formula : value;
}

// Exact at both ends, and monotonic.
template <std::floating_point T> T lerp(T a, T b, T t) {
  if ((a <= 0 && 0 <= b) || (b <= 0 && 0 <= a)) return t * b + (1 - t) * a;
  const T x = a + t * (b - a);
  const bool is_on_its_side = (1 < t) == (a < b) ? b < x : x < b;
  return t != 1 && is_on_its_side ? x : math::with_slope_of(x, b);
}

template <std::floating_point T> T hypot(T x, T y, T z) { return std::hypot(std::hypot(x, y), z); }

inline double scalbln(double x, long power) { return ::scalb(x, static_cast<double>(power)); }
inline float scalbln(float x, long power) { return ::scalbf(x, static_cast<float>(power)); }
inline long double scalbln(long double x, long power) { return ::scalbl(x, static_cast<long double>(power)); }
template <std::floating_point T> T scalbn(T x, int power) { return math::scalbln(x, power); }
template <std::floating_point T> T ldexp(T x, int power) { return math::scalbln(x, power); }

template <std::floating_point T> T frexp(T x, int* power) {
  *power = x != 0 && math::isfinite(x) ? static_cast<int>(std::logb(x)) + 1 : 0;
  return math::scalbln(x, -*power);
}

template <std::floating_point T> T modf(T x, T* whole) {
  *whole = std::trunc(x);
  if (math::isinf(x)) return std::copysign(T(0), x);
  return math::signbit(x) ? -(std::trunc(x) - x) : x - std::trunc(x);
}

template <std::floating_point T> T remquo(T x, T y, int* quotient) {
  // The quotient's last three bits, which a division of x itself may have lost.
  const T unit = std::fabs(y), reduced = std::fmod(std::fabs(x), 8 * unit);
  const T count = std::round(reduced / unit - std::remainder(reduced, unit) / unit);
  *quotient = math::isnan(count) ? 0 : static_cast<int>(math::signbit(x) == math::signbit(y) ? count : -count);
  return std::remainder(x, y);
}

template <std::floating_point T> T exp10(T x) { return std::pow(T(10), x); }
template <std::floating_point T> void sincos(T x, T* sine, T* cosine) {
  *sine = std::sin(x);
  *cosine = std::cos(x);
}
template <class A, class B> auto beta(A a, B b) {
  return std::exp(std::lgamma(a) + std::lgamma(b) - std::lgamma(a + b));
}

} // namespace math

// Templates over the class, because <complex> is slow to parse and most users do not need it.
namespace complex {

using intrinsic::stop_gradient;

template <class T>
concept Complex = requires(T z, typename T::value_type part) {
  z.real(part);
  z.imag(part);
};

template <class Z> using Real = typename Z::value_type;
template <class Z> using Range = std::numeric_limits<Real<Z>>;
using Function = detail::ComplexFunction;

template <class Z> Real<Z> size(const Z& z) { return std::fabs(z.real()) + std::fabs(z.imag()); }
// A product would change the signs of zeros, which choose the side of a branch cut.
template <class Z> Z times_i(const Z& z) { return Z(-z.imag(), z.real()); }
template <class Z> Z over_i(const Z& z) { return Z(z.imag(), -z.real()); }

template <class Z> Z from_library(Function function, const Z& formula, const Z& z, const Z& w) {
  const auto part = [&](bool imaginary) {
    return detail::complex_part<Z>(function, imaginary, stop_gradient(z.real()), stop_gradient(z.imag()),
                                   stop_gradient(w.real()), stop_gradient(w.imag()));
  };
  return Z(math::with_slope_of(formula.real(), part(false)), math::with_slope_of(formula.imag(), part(true)));
}

// The formulas are for finite numbers. The library has a rule for each mixture of infinities and NaN.
template <class Z> Z checked(Function function, const Z& formula, const Z& z, const Z& w = Z()) {
  if (math::isfinite(complex::size(formula) + complex::size(z) + complex::size(w))) return formula;
  return complex::from_library(function, formula, z, w);
}

// Smith's method, scaled so that no sum overflows and no product is subnormal. Floats need neither, in doubles.
template <class Z> Z quotient(const Z& z, const Z& w) {
  if constexpr (sizeof(Real<Z>) < sizeof(double)) {
    const double a = z.real(), b = z.imag(), c = w.real(), d = w.imag(), norm = c * c + d * d;
    return Z(static_cast<Real<Z>>((a * c + b * d) / norm), static_cast<Real<Z>>((b * c - a * d) / norm));
  } else {
    const Real<Z> larger = std::fmax(complex::size(z), complex::size(w));
    const Real<Z> smaller = std::fmin(complex::size(z), complex::size(w));
    const Real<Z> scale = larger > 0x1p1023 ? 0.5 : smaller < 0x1p-960 && larger < 0x1p900 ? 0x1p110 : 1;
    const bool turns = std::fabs(w.real()) < std::fabs(w.imag());
    const Real<Z> a = scale * (turns ? z.imag() : z.real()), b = scale * (turns ? -z.real() : z.imag());
    const Real<Z> c = scale * (turns ? w.imag() : w.real()), d = scale * (turns ? -w.real() : w.imag());
    const Real<Z> ratio = d / c, divisor = c + d * ratio;
    return Z((a + b * ratio) / divisor, (b - a * ratio) / divisor);
  }
}

template <Complex Z, Complex W> Z& add(Z* z, const W& w) { return *z = Z(z->real() + w.real(), z->imag() + w.imag()); }
template <Complex Z, Complex W> Z& subtract(Z* z, const W& w) {
  return *z = Z(z->real() - w.real(), z->imag() - w.imag());
}
template <Complex Z, Complex W> Z& multiply(Z* z, const W& w) {
  return *z = Z(z->real() * w.real() - z->imag() * w.imag(), z->real() * w.imag() + z->imag() * w.real());
}
template <Complex Z, Complex W> Z& divide(Z* z, const W& w) {
  const Z divisor(w.real(), w.imag());
  return *z = complex::checked(Function::divide, complex::quotient(*z, divisor), *z, divisor);
}
template <Complex Z> Z& add(Z* z, Real<Z> x) { return *z = Z(z->real() + x, z->imag()); }
template <Complex Z> Z& subtract(Z* z, Real<Z> x) { return *z = Z(z->real() - x, z->imag()); }
template <Complex Z> Z& multiply(Z* z, Real<Z> x) { return *z = Z(z->real() * x, z->imag() * x); }
template <Complex Z> Z& divide(Z* z, Real<Z> x) { return *z = Z(z->real() / x, z->imag() / x); }
template <Complex Z> Z& assign_operator(Z* z, Real<Z> x) { return *z = Z(x, 0); }
template <Complex Z, Complex W> Z& assign_operator(Z* z, const W& w) { return *z = Z(w.real(), w.imag()); }
template <Complex Z, Complex W> void construct(Z* z, const W& w) { *z = Z(w.real(), w.imag()); }

template <Complex Z> Real<Z> abs(const Z& z) { return std::hypot(z.real(), z.imag()); }
template <Complex Z> Real<Z> arg(const Z& z) { return std::atan2(z.imag(), z.real()); }
template <Complex Z> Real<Z> norm(const Z& z) { return z.real() * z.real() + z.imag() * z.imag(); }

template <Complex Z> Z log(const Z& z) {
  const bool turns = std::fabs(z.real()) < std::fabs(z.imag());
  const Real<Z> longer = turns ? z.imag() : z.real(), shorter = turns ? z.real() : z.imag();
  const Real<Z> side = math::signbit(longer) ? -longer : longer, ratio = side == 0 ? 0 : shorter / side;
  const Real<Z> real = Real<Z>(0.5) < side && side < 2 ? std::log1p((side - 1) * (side + 1) + shorter * shorter) / 2
                                                       : std::log(side) + std::log1p(ratio * ratio) / 2;
  return complex::checked(Function::log, Z(real, complex::arg(z)), z);
}

// exp(x) may overflow where its product with a sine does not. Then it is exp(x - shift) * factor.
template <class T> struct Exponent {
  static constexpr bool is_float = sizeof(T) < sizeof(double);
  T shift, factor;

  explicit Exponent(T x)
      : shift(x > (is_float ? 88 : 709) ? (is_float ? 64 : 512) : 0),
        factor(shift == 0 ? 1 : static_cast<T>(is_float ? 6.235149080811617e27 : 2.2844135865397565e222)) {}
};

template <Complex Z> Z exp(const Z& z) {
  const Exponent<Real<Z>> split(z.real());
  const Real<Z> length = std::exp(z.real() - split.shift);
  const Real<Z> angle = math::isinf(z.real()) && !math::isfinite(z.imag()) ? 0 : z.imag();
  const Real<Z> imaginary = length * std::sin(angle) * split.factor;
  return Z(length * std::cos(angle) * split.factor, z.imag() == 0 && math::isnan(imaginary) ? angle : imaginary);
}

// Zero, with the slope that z to this power has there, if that is 0 or infinite.
template <class Z> Z power_of_zero(const Z& z, Real<Z> power) {
  const Real<Z> part = std::pow(z.real(), power) + std::pow(z.imag(), power);
  return Z(part, part);
}

template <class Z> Z finite_sqrt(const Z& z) {
  if (z == Z()) {
    const Real<Z> steep = std::sqrt(z.real()) + std::sqrt(z.imag());
    return Z(math::with_slope_of(steep, Real<Z>(0)), math::with_slope_of(steep, z.imag()));
  }
  const Real<Z> size = complex::size(z);
  const Real<Z> scale = size > Range<Z>::max() / 4 ? 0.5 : size < Range<Z>::min() * 4 ? 0x1p30 : 1;
  const Real<Z> x = z.real() * (scale * scale), length = std::hypot(x, z.imag() * (scale * scale));
  const Real<Z> root = std::sqrt((length + (x < 0 ? -x : x)) / 2) / scale;
  const Real<Z> longer = x < 0 ? std::copysign(root, z.imag()) : root, shorter = z.imag() / (2 * longer);
  return x < 0 ? Z(shorter, longer) : Z(longer, shorter);
}
template <Complex Z> Z sqrt(const Z& z) { return complex::checked(Function::sqrt, complex::finite_sqrt(z), z); }

template <class Z> Z power(Function function, const Z& z, const Z& w) {
  Z formula = z;
  if (z != Z()) formula = complex::exp(function == Function::pow ? w * complex::log(z) : w.real() * complex::log(z));
  else if (w == Z(2)) formula = z * z;
  else if (w != Z(1)) formula = complex::power_of_zero(z, w.real() == 1 ? Real<Z>(0.5) : w.real());
  // On the real axis, the library has exact results and its own signs of zero.
  if (z.imag() != 0 && math::isfinite(complex::size(formula) + complex::size(z) + complex::size(w))) return formula;
  return complex::from_library(function, formula, z, w);
}
template <Complex Z> Z pow(const Z& z, const Z& w) { return complex::power(Function::pow, z, w); }
template <Complex Z, std::same_as<Real<Z>> T> Z pow(const Z& z, const T& x) {
  return complex::power(Function::real_pow, z, Z(x));
}

template <bool is_sinh, class Z> Z hyperbolic(const Z& z) {
  const Exponent<Real<Z>> split(std::fabs(z.real()));
  const Real<Z> x = z.real() - (z.real() < 0 ? -split.shift : split.shift), odd = std::sinh(x), even = std::cosh(x);
  const Z formula((is_sinh ? odd : even) * std::cos(z.imag()), (is_sinh ? even : odd) * std::sin(z.imag()));
  return complex::checked(is_sinh ? Function::sinh : Function::cosh, formula * split.factor, z);
}
template <Complex Z> Z sinh(const Z& z) { return complex::hyperbolic<true>(z); }
template <Complex Z> Z cosh(const Z& z) { return complex::hyperbolic<false>(z); }

template <class Z> Z finite_tanh(const Z& z) {
  const Real<Z> x = z.real(), sine = std::sin(z.imag()), cosine = std::cos(z.imag());
  if (std::fabs(x) < 1)
    return Z(std::sinh(x) * std::cosh(x), sine * cosine) / (std::sinh(x) * std::sinh(x) + cosine * cosine);
  // Further out, those would overflow, and their slopes cancel.
  const Real<Z> small = std::exp(-2 * std::fabs(x)), turn = (cosine - sine) * (cosine + sine);
  const Real<Z> weight = 2 * small / (1 + small * (2 * turn + small));
  return Z(std::copysign(1 - weight * (turn + small), x), weight * (2 * sine * cosine));
}
template <Complex Z> Z tanh(const Z& z) { return complex::checked(Function::tanh, complex::finite_tanh(z), z); }

template <Complex Z> Z sin(const Z& z) { return complex::over_i(complex::sinh(complex::times_i(z))); }
template <Complex Z> Z cos(const Z& z) { return complex::cosh(complex::times_i(z)); }
template <Complex Z> Z tan(const Z& z) { return complex::over_i(complex::tanh(complex::times_i(z))); }

// Kahan's formulas, from "Branch cuts for complex elementary functions". No sum in them cancels.
template <Complex Z> Z asin(const Z& z) {
  const Z p = complex::finite_sqrt(Z(1 - z.real(), -z.imag())), q = complex::finite_sqrt(Z(1 + z.real(), z.imag()));
  const Z formula(std::atan2(z.real(), p.real() * q.real() - p.imag() * q.imag()),
                  std::asinh(p.real() * q.imag() - p.imag() * q.real()));
  return complex::checked(Function::asin, formula, z);
}
template <Complex Z> Z acos(const Z& z) {
  const Z p = complex::finite_sqrt(Z(1 - z.real(), -z.imag())), q = complex::finite_sqrt(Z(1 + z.real(), z.imag()));
  const Z formula(2 * std::atan2(p.real(), q.real()), std::asinh(q.real() * p.imag() - q.imag() * p.real()));
  return complex::checked(Function::acos, formula, z);
}
template <Complex Z> Z acosh(const Z& z) {
  const Z angle = complex::acos(z);
  return math::signbit(z.imag()) ? complex::over_i(angle) : complex::times_i(angle);
}
template <Complex Z> Z asinh(const Z& z) { return complex::over_i(complex::asin(complex::times_i(z))); }

// Of a number whose real part is not negative.
template <class Z> Z finite_atanh(const Z& z) {
  const Real<Z> x = z.real(), y = z.imag();
  if (complex::size(z) > Real<Z>(1e9)) {
    const Z inverse = complex::quotient(Z(1), z);
    return Z(inverse.real() + 0, inverse.imag() + std::copysign(static_cast<Real<Z>>(1.5707963267948966), y));
  }
  const Real<Z> distance = std::hypot(1 - x, y);
  const Real<Z> real = distance < Real<Z>(0.25) ? (std::log(std::hypot(1 + x, y)) - std::log(distance)) / 2
                                                : std::log1p(4 * x / (distance * distance)) / 4;
  return Z(real, std::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2);
}
template <Complex Z> Z atanh(const Z& z) {
  const Real<Z> sign = std::copysign(Real<Z>(1), z.real());
  return complex::checked(Function::atanh, complex::finite_atanh(z * sign) * sign, z);
}
template <Complex Z> Z atan(const Z& z) { return complex::over_i(complex::atanh(complex::times_i(z))); }

} // namespace complex
} // namespace shardgrad::prelude
#endif
