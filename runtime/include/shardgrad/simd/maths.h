// <cmath> for tiles of float and double: which implementation serves each name.
#pragma once

#include <type_traits>

#include "shardgrad/simd/across_lanes.h"
#include "shardgrad/simd/digamma.h"
#include "shardgrad/simd/exp_log.h"
#include "shardgrad/simd/instructions.h"
#include "shardgrad/simd/lanes.h"
#include "shardgrad/simd/libmvec.h"
#include "shardgrad/simd/native.h"
#include "shardgrad/simd/operators.h"

namespace shardgrad::detail::inline SG_SIMD_TARGET {
namespace simd {

// Applies a function of native vectors to every part. The narrowest tile of floats is half a vector: it is doubled.
template <class F, class T, int N, class... More>
SG_SIMD_INLINE Lanes<T, N> map_parts(const F& function, const Lanes<T, N>& x, const More&... more) {
  return from_parts<T, N>([&](int k) SG_SIMD_LAMBDA {
    if constexpr (N < native_lanes<T>) {
      return low_half(function(join(x.part[k], x.part[k]), join(more.part[k], more.part[k])...));
    } else {
      return function(x.part[k], more.part[k]...);
    }
  });
}

// The polynomials round by adding and subtracting a constant, which -ffast-math would cancel.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__)
template <class T> inline constexpr bool has_polynomials = false;
#else
template <class T> inline constexpr bool has_polynomials = std::is_same_v<T, double>;
#endif

template <class V> [[gnu::const, gnu::noinline]] V digamma_of_each(V x) {
  return lane_by_lane([](auto lane) { return digamma(lane); }, x);
}

template <class V> [[gnu::const, gnu::noinline]] V trigamma_of_each(V x) {
  return lane_by_lane([](auto lane) { return trigamma(lane); }, x);
}

// Below this, 1 - tanh(x) * tanh(x) has lost too many bits.
template <class T> inline constexpr T least_plain_tanh_slope = sizeof(T) == 8 ? 0x1p-12F : 0x1p-5F;

template <class V> [[gnu::const, gnu::noinline]] V fma_of_each(V a, V b, V c) {
  return lane_by_lane([](auto... lane) { return std::fma(lane...); }, a, b, c);
}

template <class V> SG_SIMD_INLINE V fma(V a, V b, V c) {
#if defined(__FMA__) && !defined(__clang__)
  if constexpr (sizeof(V) <= 32) return multiply_add(a, b, c);
#endif
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
  return lane_by_lane([](auto... lane) { return std::fma(lane...); }, a, b, c);
#else
  return fma_of_each(a, b, c);
#endif
}

} // namespace simd

/// ldexp, with the power as a real.
template <simd::Floating T> T scalb(T x, T power) {
  if constexpr (std::is_same_v<T, float>) return ::scalbf(x, power);
  else return ::scalb(x, power);
}

template <simd::Floating T, int N> SG_SIMD_INLINE Lanes<T, N> scalb(const Lanes<T, N>& x, const Lanes<T, N>& power) {
  return simd::from_lanes<T, N>([&](int l) SG_SIMD_LAMBDA { return scalb(x[l], power[l]); });
}

template <simd::Floating T, int N>
SG_SIMD_INLINE Lanes<T, N> fma(const Lanes<T, N>& a, const Lanes<T, N>& b, const Lanes<T, N>& c) {
  return simd::map_parts([](auto... v) SG_SIMD_LAMBDA { return simd::fma(v...); }, a, b, c);
}

#define SG_SIMD_UNARY(name, implementation)                                                                            \
  template <simd::Floating T, int N> SG_SIMD_INLINE Lanes<T, N> name(const Lanes<T, N>& x) {                           \
    return simd::map_parts([](auto v) SG_SIMD_LAMBDA { return implementation(v); }, x);                                \
  }

#define SG_SIMD_BINARY(name, implementation)                                                                           \
  template <simd::Floating T, int N> SG_SIMD_INLINE Lanes<T, N> name(const Lanes<T, N>& x, const Lanes<T, N>& y) {     \
    return simd::map_parts([](auto v, auto w) SG_SIMD_LAMBDA { return implementation(v, w); }, x, y);                  \
  }

#define SG_SIMD_POLYNOMIAL(name)                                                                                       \
  template <simd::Floating T, int N> SG_SIMD_INLINE Lanes<T, N> name(const Lanes<T, N>& x) {                           \
    if constexpr (simd::has_polynomials<T>) {                                                                          \
      return simd::map_parts([](auto v) SG_SIMD_LAMBDA { return simd::polynomial::name(v); }, x);                      \
    } else {                                                                                                           \
      return simd::map_parts([](auto v) SG_SIMD_LAMBDA { return simd::library::name(v); }, x);                         \
    }                                                                                                                  \
  }

SG_SIMD_POLYNOMIAL(exp)
SG_SIMD_POLYNOMIAL(log)
SG_SIMD_POLYNOMIAL(log1p)
SG_SIMD_POLYNOMIAL(tanh)

SG_SIMD_UNARY(sqrt, simd::sqrt)
SG_SIMD_UNARY(fabs, simd::fabs)
SG_SIMD_UNARY(floor, simd::floor)
SG_SIMD_UNARY(ceil, simd::ceil)
SG_SIMD_UNARY(trunc, simd::trunc)
SG_SIMD_UNARY(round, simd::round)
SG_SIMD_UNARY(nearbyint, simd::nearbyint)
SG_SIMD_BINARY(copysign, simd::copysign)
SG_SIMD_BINARY(fmin, simd::fmin)
SG_SIMD_BINARY(fmax, simd::fmax)
SG_SIMD_BINARY(fdim, simd::fdim)

SG_SIMD_UNARY(exp2, simd::library::exp2)
SG_SIMD_UNARY(expm1, simd::library::expm1)
SG_SIMD_UNARY(log2, simd::library::log2)
SG_SIMD_UNARY(log10, simd::library::log10)
SG_SIMD_UNARY(cbrt, simd::library::cbrt)
SG_SIMD_UNARY(sin, simd::library::sin)
SG_SIMD_UNARY(cos, simd::library::cos)
SG_SIMD_UNARY(tan, simd::library::tan)
SG_SIMD_UNARY(asin, simd::library::asin)
SG_SIMD_UNARY(acos, simd::library::acos)
SG_SIMD_UNARY(atan, simd::library::atan)
SG_SIMD_UNARY(sinh, simd::library::sinh)
SG_SIMD_UNARY(cosh, simd::library::cosh)
SG_SIMD_UNARY(asinh, simd::library::asinh)
SG_SIMD_UNARY(acosh, simd::library::acosh)
SG_SIMD_UNARY(atanh, simd::library::atanh)
SG_SIMD_UNARY(erf, simd::library::erf)
SG_SIMD_UNARY(erfc, simd::library::erfc)
SG_SIMD_UNARY(lgamma, simd::library::lgamma)
SG_SIMD_UNARY(tgamma, simd::library::tgamma)
SG_SIMD_UNARY(logb, simd::library::logb)
SG_SIMD_BINARY(pow, simd::library::pow)
SG_SIMD_BINARY(atan2, simd::library::atan2)
SG_SIMD_BINARY(hypot, simd::library::hypot)
SG_SIMD_BINARY(fmod, simd::library::fmod)
SG_SIMD_BINARY(remainder, simd::library::remainder)
SG_SIMD_BINARY(nextafter, simd::library::nextafter)

SG_SIMD_UNARY(digamma, simd::digamma_of_each)
SG_SIMD_UNARY(trigamma, simd::trigamma_of_each)

template <simd::Floating T> T tanh_slope(T x, T tanh_x) {
  const T plain = 1 - tanh_x * tanh_x;
  if (!(plain < simd::least_plain_tanh_slope<T>)) return plain;
  const T small = std::exp(-2 * std::fabs(x));
  return 4 * small / ((1 + small) * (1 + small));
}

template <simd::Floating T, int N> [[gnu::noinline]] Lanes<T, N> tanh_slope(const Lanes<T, N>& x) {
  using Tile = Lanes<T, N>;
  const Tile small = exp(Tile(-2) * fabs(x)), sum = Tile(1) + small;
  return Tile(4) * small / (sum * sum);
}

template <simd::Floating T, int N>
SG_SIMD_INLINE Lanes<T, N> tanh_slope(const Lanes<T, N>& x, const Lanes<T, N>& tanh_x) {
  using Tile = Lanes<T, N>;
  const Tile plain = Tile(1) - tanh_x * tanh_x, least(simd::least_plain_tanh_slope<T>);
  if (!any(plain < least)) [[likely]]
    return plain;
  return select(plain < least, tanh_slope(Tile(x)), plain);
}

#undef SG_SIMD_UNARY
#undef SG_SIMD_BINARY
#undef SG_SIMD_POLYNOMIAL

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
