// The <cmath> functions of one native vector that come from the C library: from glibc's libmvec where it has them,
// otherwise one lane at a time.
#pragma once

#include <cmath>

#include "shardgrad/simd/instructions.h"
#include "shardgrad/simd/native.h"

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

// `const` lets the compiler drop and merge calls: nothing reads errno after a lane.
#define SG_SIMD_VECTOR_UNARY(name)                                                                                     \
  [[gnu::const]] Native<double> name(Native<double>) noexcept __asm__(SG_SIMD_DOUBLES "v_" #name);                     \
  [[gnu::const]] Native<float> name(Native<float>) noexcept __asm__(SG_SIMD_FLOATS "v_" #name "f");

#define SG_SIMD_VECTOR_BINARY(name)                                                                                    \
  [[gnu::const]] Native<double> name(Native<double>, Native<double>) noexcept __asm__(SG_SIMD_DOUBLES "vv_" #name);    \
  [[gnu::const]] Native<float> name(Native<float>, Native<float>) noexcept __asm__(SG_SIMD_FLOATS "vv_" #name "f");

#define SG_SIMD_SCALAR(name, function)                                                                                 \
  template <class V, class... More> [[gnu::const, gnu::noinline]] V name(V x, More... more) {                          \
    return lane_by_lane([](auto... lane) { return function(lane...); }, x, more...);                                   \
  }

#if SG_LIBMVEC_VERSION >= 22
#define SG_SIMD_SINCE_22(name, arity) SG_SIMD_VECTOR_##arity(name)
#else
#define SG_SIMD_SINCE_22(name, arity) SG_SIMD_SCALAR(name, std::name)
#endif

#if SG_LIBMVEC_VERSION >= 35
#define SG_SIMD_SINCE_35(name, arity) SG_SIMD_VECTOR_##arity(name)
#else
#define SG_SIMD_SINCE_35(name, arity) SG_SIMD_SCALAR(name, std::name)
#endif

namespace shardgrad::detail::inline SG_SIMD_TARGET::simd::library {

SG_SIMD_SINCE_22(exp, UNARY)
SG_SIMD_SINCE_22(log, UNARY)
SG_SIMD_SINCE_22(sin, UNARY)
SG_SIMD_SINCE_22(cos, UNARY)
SG_SIMD_SINCE_22(pow, BINARY)

SG_SIMD_SINCE_35(exp2, UNARY)
SG_SIMD_SINCE_35(expm1, UNARY)
SG_SIMD_SINCE_35(log2, UNARY)
SG_SIMD_SINCE_35(log1p, UNARY)
SG_SIMD_SINCE_35(tan, UNARY)
SG_SIMD_SINCE_35(asin, UNARY)
SG_SIMD_SINCE_35(acos, UNARY)
SG_SIMD_SINCE_35(atan, UNARY)
SG_SIMD_SINCE_35(sinh, UNARY)
SG_SIMD_SINCE_35(cosh, UNARY)
SG_SIMD_SINCE_35(tanh, UNARY)
SG_SIMD_SINCE_35(asinh, UNARY)
SG_SIMD_SINCE_35(acosh, UNARY)
SG_SIMD_SINCE_35(atanh, UNARY)
SG_SIMD_SINCE_35(erf, UNARY)
SG_SIMD_SINCE_35(erfc, UNARY)
SG_SIMD_SINCE_35(atan2, BINARY)
SG_SIMD_SINCE_35(hypot, BINARY)

// std::lgamma writes the global signgam, on which threads would race.
template <class T> T reentrant_lgamma(T x) {
#if defined(__GLIBC__)
  int sign = 0;
  return static_cast<T>(::lgamma_r(x, &sign));
#else
  return std::lgamma(x);
#endif
}

// Programs count digits and sides with these two, and libmvec's differ from the scalar ones at round numbers.
SG_SIMD_SCALAR(log10, std::log10)
SG_SIMD_SCALAR(cbrt, std::cbrt)

SG_SIMD_SCALAR(lgamma, reentrant_lgamma)
SG_SIMD_SCALAR(tgamma, std::tgamma)
SG_SIMD_SCALAR(logb, std::logb)
SG_SIMD_SCALAR(fmod, std::fmod)
SG_SIMD_SCALAR(remainder, std::remainder)
SG_SIMD_SCALAR(nextafter, std::nextafter)

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::simd::library

#undef SG_SIMD_DOUBLES
#undef SG_SIMD_FLOATS
#undef SG_SIMD_VECTOR_UNARY
#undef SG_SIMD_VECTOR_BINARY
#undef SG_SIMD_SCALAR
#undef SG_SIMD_SINCE_22
#undef SG_SIMD_SINCE_35
