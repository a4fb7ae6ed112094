// <cmath> for tiles of float and double: which implementation serves each name.
#pragma once

#include <shardgrad/simd/across_lanes.h>
#include <shardgrad/simd/exp_log.h>
#include <shardgrad/simd/instructions.h>
#include <shardgrad/simd/polygamma.h>

#include <cmath>
#include <concepts>
#include <type_traits>

// The glibc 2.x whose libmvec is linked, or 0. Define it as 0 to do without.
#if !defined(SG_LIBMVEC_VERSION)
#if defined(__x86_64__) && defined(__GLIBC__) && __GLIBC__ == 2
#define SG_LIBMVEC_VERSION __GLIBC_MINOR__
#else
#define SG_LIBMVEC_VERSION 0
#endif
#endif

// Symbol prefixes from the x86-64 vector function ABI.
#if SG_SIMD_BYTES == 64
#define SG_SIMD_DOUBLES "_ZGVeN8"
#define SG_SIMD_FLOATS "_ZGVeN16"
#elif SG_SIMD_BYTES == 32
#define SG_SIMD_DOUBLES "_ZGVdN4"
#define SG_SIMD_FLOATS "_ZGVdN8"
#else
#define SG_SIMD_DOUBLES "_ZGVbN2"
#define SG_SIMD_FLOATS "_ZGVbN4"
#endif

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
  else if constexpr (std::is_same_v<T, double>) return ::scalb(x, power);
  else return ::scalbl(x, power);
}

// Defines `name` for tiles from a function of native vectors.
#define SG_SIMD_FROM_VECTORS(name, implementation)                                                                     \
  template <simd::Floating T, int N, std::same_as<Lanes<T, N>>... More>                                                \
  SG_SIMD_INLINE Lanes<T, N> name(const Lanes<T, N>& x, const More&... more) {                                         \
    return simd::map_parts([](auto... v) SG_SIMD_LAMBDA { return implementation(v...); }, x, more...);                 \
  }

// These declare simd::library::name. `const` lets the compiler drop and merge calls: nothing reads errno after a lane.
#define SG_SIMD_UNARY(name)                                                                                            \
  [[gnu::const]] Native<double> name(Native<double>) noexcept __asm__(SG_SIMD_DOUBLES "v_" #name);                     \
  [[gnu::const]] Native<float> name(Native<float>) noexcept __asm__(SG_SIMD_FLOATS "v_" #name "f");
#define SG_SIMD_BINARY(name)                                                                                           \
  [[gnu::const]] Native<double> name(Native<double>, Native<double>) noexcept __asm__(SG_SIMD_DOUBLES "vv_" #name);    \
  [[gnu::const]] Native<float> name(Native<float>, Native<float>) noexcept __asm__(SG_SIMD_FLOATS "vv_" #name "f");
#define SG_SIMD_EACH_LANE(name, function)                                                                              \
  template <class V, class... More> [[gnu::const, gnu::noinline]] V name(V x, More... more) {                          \
    return lane_by_lane([](auto... lane) { return function(lane...); }, x, more...);                                   \
  }

#if SG_LIBMVEC_VERSION >= 22
#define SG_SIMD_SINCE_22(name, arity) SG_SIMD_##arity(name)
#else
#define SG_SIMD_SINCE_22(name, arity) SG_SIMD_EACH_LANE(name, std::name)
#endif
#if SG_LIBMVEC_VERSION >= 35
#define SG_SIMD_SINCE_35(name, arity) SG_SIMD_##arity(name)
#else
#define SG_SIMD_SINCE_35(name, arity) SG_SIMD_EACH_LANE(name, std::name)
#endif

// clang-format off
// From libmvec since glibc 2.`since`, and otherwise one lane at a time.
#define SG_SIMD_LIBMVEC(name, arity, since) \
  namespace simd::library { SG_SIMD_SINCE_##since(name, arity) } \
  SG_SIMD_FROM_VECTORS(name, simd::library::name)
// The same, but for doubles from exp_log.h.
#define SG_SIMD_POLYNOMIAL(name, since) \
  namespace simd::library { SG_SIMD_SINCE_##since(name, UNARY) } \
  SG_SIMD_FROM_VECTORS(name, [](auto part) SG_SIMD_LAMBDA { \
    if constexpr (simd::has_polynomials<T>) return simd::polynomial::name(part); \
    else return simd::library::name(part); \
  })
#define SG_SIMD_SCALAR(name, function) \
  namespace simd::library { SG_SIMD_EACH_LANE(name, function) } \
  SG_SIMD_FROM_VECTORS(name, simd::library::name)
// clang-format on

SG_SIMD_POLYNOMIAL(exp, 22)
SG_SIMD_POLYNOMIAL(log, 22)
SG_SIMD_POLYNOMIAL(log1p, 35)
SG_SIMD_POLYNOMIAL(tanh, 35)

SG_SIMD_FROM_VECTORS(sqrt, simd::sqrt)
SG_SIMD_FROM_VECTORS(fabs, simd::fabs)
SG_SIMD_FROM_VECTORS(floor, simd::floor)
SG_SIMD_FROM_VECTORS(ceil, simd::ceil)
SG_SIMD_FROM_VECTORS(trunc, simd::trunc)
SG_SIMD_FROM_VECTORS(round, simd::round)
SG_SIMD_FROM_VECTORS(nearbyint, simd::nearbyint)
SG_SIMD_FROM_VECTORS(copysign, simd::copysign)
SG_SIMD_FROM_VECTORS(fmin, simd::fmin)
SG_SIMD_FROM_VECTORS(fmax, simd::fmax)
SG_SIMD_FROM_VECTORS(fdim, simd::fdim)
SG_SIMD_FROM_VECTORS(fma, simd::fma)

SG_SIMD_LIBMVEC(sin, UNARY, 22)
SG_SIMD_LIBMVEC(cos, UNARY, 22)
SG_SIMD_LIBMVEC(pow, BINARY, 22)
SG_SIMD_LIBMVEC(exp2, UNARY, 35)
SG_SIMD_LIBMVEC(expm1, UNARY, 35)
SG_SIMD_LIBMVEC(log2, UNARY, 35)
SG_SIMD_LIBMVEC(tan, UNARY, 35)
SG_SIMD_LIBMVEC(asin, UNARY, 35)
SG_SIMD_LIBMVEC(acos, UNARY, 35)
SG_SIMD_LIBMVEC(atan, UNARY, 35)
SG_SIMD_LIBMVEC(sinh, UNARY, 35)
SG_SIMD_LIBMVEC(cosh, UNARY, 35)
SG_SIMD_LIBMVEC(asinh, UNARY, 35)
SG_SIMD_LIBMVEC(acosh, UNARY, 35)
SG_SIMD_LIBMVEC(atanh, UNARY, 35)
SG_SIMD_LIBMVEC(erf, UNARY, 35)
SG_SIMD_LIBMVEC(erfc, UNARY, 35)
SG_SIMD_LIBMVEC(atan2, BINARY, 35)
SG_SIMD_LIBMVEC(hypot, BINARY, 35)

// Programs count digits and sides with these two, and libmvec's differ from the scalar ones at round numbers.
SG_SIMD_SCALAR(log10, std::log10)
SG_SIMD_SCALAR(cbrt, std::cbrt)

SG_SIMD_SCALAR(lgamma, reentrant_lgamma)
SG_SIMD_SCALAR(tgamma, std::tgamma)
SG_SIMD_SCALAR(logb, std::logb)
SG_SIMD_SCALAR(fmod, std::fmod)
SG_SIMD_SCALAR(remainder, std::remainder)
SG_SIMD_SCALAR(nextafter, std::nextafter)
SG_SIMD_SCALAR(scalb, SG_SIMD_TARGET::scalb)
SG_SIMD_SCALAR(digamma, SG_SIMD_TARGET::digamma)
SG_SIMD_SCALAR(polygamma, SG_SIMD_TARGET::polygamma)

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

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
