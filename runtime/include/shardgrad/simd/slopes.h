// Parts of derivatives, for one number at a time. Tiles overload them, and GPU kernels call them as they are.
#pragma once

#include <shardgrad/simd/target.h>

#include <cmath>

namespace shardgrad::detail::inline SG_SIMD_TARGET {
namespace simd {

// Below this, 1 - tanh(x) * tanh(x) has lost too many bits.
template <class T> inline constexpr T least_plain_tanh_slope = sizeof(T) == 8 ? 0x1p-12F : 0x1p-5F;

} // namespace simd

// A cotangent times a partial derivative: a zero in either cancels the other, even if that is infinite or NaN.
template <simd::Floating T> SG_SIMD_INLINE T mul_or_zero(T d, T p) {
  const T product = d * p;
#if !__FINITE_MATH_ONLY__
  if (!__builtin_isnan(product)) [[likely]]
    return product;
#endif
  return d == 0 || p == 0 ? 0 : product;
}

template <simd::Floating T> SG_HOST_DEVICE T tanh_slope(T x, T tanh_x) {
  const T plain = 1 - tanh_x * tanh_x;
  if (!(plain < simd::least_plain_tanh_slope<T>)) return plain;
  const T small = std::exp(-2 * std::fabs(x));
  return 4 * small / ((1 + small) * (1 + small));
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
