// Functions of <cmath> and <complex> whose library code works on bits, or has special cases that are not kinks.
#pragma once

#include "intrinsics.h"

#include <cmath>
#include <concepts>

namespace shardgrad::prelude {
namespace math {

template <std::floating_point T> constexpr T infinity = std::numeric_limits<T>::infinity();

template <std::signed_integral T> T abs(T x) { return x < 0 ? -x : x; }
inline long labs(long x) { return math::abs(x); }
inline long long llabs(long long x) { return math::abs(x); }

template <std::floating_point T> bool isnan(T x) { return !(x <= infinity<T>); }
template <std::floating_point T> bool isinf(T x) { return std::fabs(x) == infinity<T>; }
template <std::floating_point T> bool isfinite(T x) { return std::fabs(x) < infinity<T>; }
template <std::floating_point T> bool signbit(T x) { return std::copysign(T(1), x) < 0; }

template <std::floating_point T> T lerp(T a, T b, T t) { return (1 - t) * a + t * b; }
template <std::floating_point T> T hypot(T x, T y, T z) { return std::hypot(std::hypot(x, y), z); }

// In two steps, so that a power beyond the type's range still scales a value within it.
template <std::floating_point T> T scalbln(T x, long power) {
  return x * std::exp2(static_cast<T>(power / 2)) * std::exp2(static_cast<T>(power - power / 2));
}
template <std::floating_point T> T scalbn(T x, int power) { return math::scalbln(x, power); }
template <std::floating_point T> T ldexp(T x, int power) { return math::scalbln(x, power); }

template <std::floating_point T> T frexp(T x, int* power) {
  *power = x != 0 && math::isfinite(x) ? static_cast<int>(std::logb(x)) + 1 : 0;
  return math::scalbln(x, -*power);
}

template <std::floating_point T> T modf(T x, T* whole) {
  *whole = std::trunc(x);
  return math::isinf(x) ? 0 : x - std::trunc(x);
}

template <std::floating_point T> T remquo(T x, T y, int* quotient) {
  const T rest = std::remainder(x, y);
  *quotient = static_cast<int>(std::fmod(std::round((x - rest) / y), 8));
  return rest;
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

template <class Z> using Real = typename Z::value_type;

template <detail::Complex Z, detail::Complex W> Z& add(Z* z, const W& w) {
  return *z = Z(z->real() + w.real(), z->imag() + w.imag());
}
template <detail::Complex Z, detail::Complex W> Z& subtract(Z* z, const W& w) {
  return *z = Z(z->real() - w.real(), z->imag() - w.imag());
}
template <detail::Complex Z, detail::Complex W> Z& multiply(Z* z, const W& w) {
  return *z = Z(z->real() * w.real() - z->imag() * w.imag(), z->real() * w.imag() + z->imag() * w.real());
}
template <detail::Complex Z, detail::Complex W> Z& divide(Z* z, const W& w) {
  const Real<Z> length = std::hypot(w.real(), w.imag());
  complex::multiply(z, Z(w.real() / length, -w.imag() / length));
  return *z = Z(z->real() / length, z->imag() / length);
}
template <detail::Complex Z> Z& add(Z* z, Real<Z> x) { return *z = Z(z->real() + x, z->imag()); }
template <detail::Complex Z> Z& subtract(Z* z, Real<Z> x) { return *z = Z(z->real() - x, z->imag()); }
template <detail::Complex Z> Z& multiply(Z* z, Real<Z> x) { return *z = Z(z->real() * x, z->imag() * x); }
template <detail::Complex Z> Z& divide(Z* z, Real<Z> x) { return *z = Z(z->real() / x, z->imag() / x); }
template <detail::Complex Z> Z& assign_operator(Z* z, Real<Z> x) { return *z = Z(x, 0); }
template <detail::Complex Z, detail::Complex W> Z& assign_operator(Z* z, const W& w) {
  return *z = Z(w.real(), w.imag());
}
template <detail::Complex Z, detail::Complex W> void construct(Z* z, const W& w) { *z = Z(w.real(), w.imag()); }

template <detail::Complex Z> Real<Z> abs(const Z& z) { return std::hypot(z.real(), z.imag()); }
template <detail::Complex Z> Real<Z> arg(const Z& z) { return std::atan2(z.imag(), z.real()); }
template <detail::Complex Z> Real<Z> norm(const Z& z) { return z.real() * z.real() + z.imag() * z.imag(); }
template <detail::Complex Z> Z log(const Z& z) { return Z(std::log(complex::abs(z)), complex::arg(z)); }
template <detail::Complex Z> Z exp(const Z& z) {
  return Z(std::cos(z.imag()), std::sin(z.imag())) * std::exp(z.real());
}

template <detail::Complex Z> Z sqrt(const Z& z) {
  const Real<Z> length = complex::abs(z);
  if (z.real() >= 0) {
    const Real<Z> real = std::sqrt((length + z.real()) / 2);
    return Z(real, length == 0 ? z.imag() : z.imag() / (2 * real));
  }
  const Real<Z> imaginary = std::copysign(std::sqrt((length - z.real()) / 2), z.imag());
  return Z(z.imag() / (2 * imaginary), imaginary);
}

template <detail::Complex Z> Z pow(const Z& z, const Z& power) {
  return z == Z() ? Z() : complex::exp(power * complex::log(z));
}
template <detail::Complex Z> Z pow(const Real<Z>& x, const Z& power) { return complex::pow(Z(x), power); }
template <detail::Complex Z, std::floating_point T> Z pow(const Z& z, const T& power) {
  return z == Z() && power == 1 ? z : complex::pow(z, Z(power));
}

template <detail::Complex Z> Z sinh(const Z& z) {
  return Z(std::sinh(z.real()) * std::cos(z.imag()), std::cosh(z.real()) * std::sin(z.imag()));
}
template <detail::Complex Z> Z cosh(const Z& z) {
  return Z(std::cosh(z.real()) * std::cos(z.imag()), std::sinh(z.real()) * std::sin(z.imag()));
}
// Far from zero, sinh and cosh overflow.
template <detail::Complex Z> Z tanh(const Z& z) {
  if (std::fabs(z.real()) < 1) return complex::sinh(z) / complex::cosh(z);
  const Real<Z> sign = z.real() < 0 ? -1 : 1;
  const Z small = complex::exp(z * (-2 * sign));
  return (Z(1) - small) / (Z(1) + small) * sign;
}
template <detail::Complex Z> Z sin(const Z& z) { return complex::sinh(z * Z(0, 1)) * Z(0, -1); }
template <detail::Complex Z> Z cos(const Z& z) { return complex::cosh(z * Z(0, 1)); }
template <detail::Complex Z> Z tan(const Z& z) { return complex::tanh(z * Z(0, 1)) * Z(0, -1); }

// On the left, the sum would cancel.
template <detail::Complex Z> Z asinh(const Z& z) {
  const Real<Z> sign = std::copysign(Real<Z>(1), z.real());
  const Z right = z * sign;
  return complex::log(right + complex::sqrt(right * right + Z(1))) * sign;
}
template <detail::Complex Z> Z acosh(const Z& z) {
  return complex::log(z + complex::sqrt(z + Z(1)) * complex::sqrt(z - Z(1)));
}
template <detail::Complex Z> Z atanh(const Z& z) {
  return (complex::log(Z(1) + z) - complex::log(Z(1) - z)) / Real<Z>(2);
}
template <detail::Complex Z> Z asin(const Z& z) { return complex::asinh(z * Z(0, 1)) * Z(0, -1); }
template <detail::Complex Z> Z acos(const Z& z) { return Z(std::acos(Real<Z>(0))) - complex::asin(z); }
template <detail::Complex Z> Z atan(const Z& z) { return complex::atanh(z * Z(0, 1)) * Z(0, -1); }

} // namespace complex
} // namespace shardgrad::prelude
