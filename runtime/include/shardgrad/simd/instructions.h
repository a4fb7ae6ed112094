// The <cmath> functions of one native vector that take an instruction or a few.
#pragma once

#include <shardgrad/simd/native.h>

#include <cmath>

namespace shardgrad::detail::inline SG_SIMD_TARGET::simd {

// Applies a scalar function to each lane, for the functions and targets that have nothing better.
template <class F, class V, class... More> SG_SIMD_INLINE V lane_by_lane(const F& function, V x, More... more) {
  V result{};
  for (int l = 0; l < width<V>; ++l) result[l] = function(x[l], more[l]...);
  return result;
}

template <class V> SG_SIMD_INLINE Signed<V> sign_bit() { return bits_as<Signed<V>>(splat<V>(-0.0F)); }

template <class V> SG_SIMD_INLINE V fabs(V x) { return bits_as<V>(bits_as<Signed<V>>(x) & ~sign_bit<V>()); }

template <class V> SG_SIMD_INLINE V copysign(V magnitude, V sign) {
  return bits_as<V>(bits_as<Signed<V>>(fabs(magnitude)) | (bits_as<Signed<V>>(sign) & sign_bit<V>()));
}

// Clamps that keep a NaN in x. GCC does not see x86's minimum and maximum in a comparison with a constant.
template <class V> SG_SIMD_INLINE V at_most(V x, V limit) {
#if SG_SIMD_BYTES == 32 && !defined(__clang__)
  if constexpr (sizeof(Element<V>) == 8) return __builtin_ia32_minpd256(limit, x);
#endif
  return limit < x ? limit : x;
}

template <class V> SG_SIMD_INLINE V at_least(V x, V limit) {
#if SG_SIMD_BYTES == 32 && !defined(__clang__)
  if constexpr (sizeof(Element<V>) == 8) return __builtin_ia32_maxpd256(limit, x);
#endif
  return limit > x ? limit : x;
}

// NOLINTBEGIN(misc-redundant-expression): x != x finds NaN.
template <class V> SG_SIMD_INLINE V fmin(V a, V b) { return a != a ? b : at_most(a, b); }
template <class V> SG_SIMD_INLINE V fmax(V a, V b) { return a != a ? b : at_least(a, b); }
// NOLINTEND(misc-redundant-expression)

template <class V> SG_SIMD_INLINE V fdim(V a, V b) { return a <= b ? V{} : a - b; }

#if defined(__SSE2__)

// Written out because the compilers vectorise std::sqrt only under -fno-math-errno, and name their builtins for it
// differently.
#if defined(__AVX__)
#define SG_SIMD_SQRT(suffix) "vsqrt" suffix " %0, %0"
#else
#define SG_SIMD_SQRT(suffix) "sqrt" suffix " %0, %0"
#endif

template <class V> SG_SIMD_INLINE V sqrt(V x) {
  if constexpr (sizeof(Element<V>) == 8) {
    __asm__(SG_SIMD_SQRT("pd") : "+v"(x));
  } else {
    __asm__(SG_SIMD_SQRT("ps") : "+v"(x));
  }
  return x;
}
#undef SG_SIMD_SQRT

#else

template <class V> SG_SIMD_INLINE V sqrt(V x) {
  return lane_by_lane([](auto lane) { return std::sqrt(lane); }, x);
}

#endif

// The immediate operands of x86's rounding instructions, with the inexact exception suppressed.
enum Rounding { round_down = 9, round_up = 10, round_to_zero = 11, round_as_set = 12 };

template <Rounding Mode, class V> SG_SIMD_INLINE V to_integer(V x) {
  [[maybe_unused]] constexpr bool is_double = sizeof(Element<V>) == 8;
#if !defined(__SSE4_1__)
  const auto of_lane = [](auto lane) {
    if (Mode == round_down || Mode == round_up) return Mode == round_down ? std::floor(lane) : std::ceil(lane);
    return Mode == round_to_zero ? std::trunc(lane) : std::nearbyint(lane);
  };
  return lane_by_lane(of_lane, x);
#elif SG_SIMD_BYTES == 64
  constexpr int current_direction = 4;
  if constexpr (is_double) return __builtin_ia32_rndscalepd_mask(x, Mode, x, -1, current_direction);
  else return __builtin_ia32_rndscaleps_mask(x, Mode, x, -1, current_direction);
#elif SG_SIMD_BYTES == 32
  if constexpr (is_double) return __builtin_ia32_roundpd256(x, Mode);
  else return __builtin_ia32_roundps256(x, Mode);
#else
  if constexpr (is_double) return __builtin_ia32_roundpd(x, Mode);
  else return __builtin_ia32_roundps(x, Mode);
#endif
}

template <class V> SG_SIMD_INLINE V floor(V x) { return to_integer<round_down>(x); }
template <class V> SG_SIMD_INLINE V ceil(V x) { return to_integer<round_up>(x); }
template <class V> SG_SIMD_INLINE V trunc(V x) { return to_integer<round_to_zero>(x); }
template <class V> SG_SIMD_INLINE V nearbyint(V x) { return to_integer<round_as_set>(x); }

template <class V> SG_SIMD_INLINE V round(V x) {
  const V whole = trunc(x);
  return fabs(x - whole) >= 0.5F ? whole + copysign(splat<V>(1), x) : whole;
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::simd
