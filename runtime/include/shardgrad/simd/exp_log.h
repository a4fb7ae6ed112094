// Inline exp, log, log1p and tanh of a vector of doubles. They have no tables and no branches, and unlike a call
// they leave the rest of the tile in its registers. The polynomials interpolate at Chebyshev nodes.
#pragma once

#include <shardgrad/simd/instructions.h>

#include <cstdint>
#include <limits>

namespace shardgrad::detail::inline SG_SIMD_TARGET::simd::polynomial {

using Doubles = Native<double>;
using Bits = Unsigned<Doubles>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr int mantissa_bits = 52;
inline constexpr int exponent_bias = 1023;

// The high part ends in zeros, so that its product with any exponent is exact.
inline constexpr double ln2_high = 0x1.62e42feep-1;
inline constexpr double ln2_low = 0x1.a39ef35793c76p-33;
inline constexpr double inverse_ln2 = 0x1.71547652b82fep+0;

// Adding this rounds a small number to an integer, which the low bits of the sum then hold.
inline constexpr double integer_shift = 0x1.8p52;

SG_SIMD_INLINE Doubles all(double x) { return splat<Doubles>(x); }

// c0 + c1 x + c2 x^2 + ...
template <class... More> SG_SIMD_INLINE Doubles horner(Doubles x, double c0, More... more) {
  if constexpr (sizeof...(More) == 0) {
    return all(c0);
  } else {
    return multiply_add(horner(x, more...), x, all(c0));
  }
}

SG_SIMD_INLINE Doubles from_biased_exponent(Bits exponent) { return bits_as<Doubles>(exponent << mantissa_bits); }

// exp(x) = 2^k (1 + fraction).
struct SplitExp {
  Bits biased_k; // k + bias, in the low bits
  Doubles fraction;
};

SG_SIMD_INLINE SplitExp split_exp(Doubles x, int bias) {
  const Doubles shifted = multiply_add(x, all(inverse_ln2), all(integer_shift + bias));
  const Doubles k = shifted - (integer_shift + bias);
  const Doubles r = multiply_add(k, all(-ln2_low), multiply_add(k, all(-ln2_high), x));
  // (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2, as two chains to halve the latency.
  const Doubles r2 = r * r;
  const Doubles even = horner(r2, 0x1.0000000000001p-1, 0x1.5555555553d64p-5, 0x1.6c16c1788b646p-10,
                              0x1.a019b90eefe8ep-16, 0x1.2891834686c7ep-22);
  const Doubles odd = horner(r2, 0x1.5555555555556p-3, 0x1.11111111109b4p-7, 0x1.a01a01a7c3d59p-13,
                             0x1.71de0daf7a6ccp-19, 0x1.af38a71a18cb9p-26);
  return {bits_as<Bits>(shifted), multiply_add(multiply_add(odd, r, even), r2, r)};
}

SG_SIMD_INLINE Doubles exp(Doubles x) {
  // Beyond these the result is 0 or infinite anyway. NaN passes through.
  const SplitExp split = split_exp(at_least(at_most(x, all(710)), all(-746)), 2 * exponent_bias);
  // 2^k is applied in two halves, because it may not be a normal number itself.
  const Bits half = split.biased_k >> 1;
  const Doubles scale = from_biased_exponent(half);
  return multiply_add(split.fraction, scale, scale) * from_biased_exponent(split.biased_k - half);
}

// tanh |x| = t / (t + 2), with t = exp(2 |x|) - 1.
SG_SIMD_INLINE Doubles tanh(Doubles x) {
  const Doubles magnitude = at_most(fabs(x), all(20)); // from where the result rounds to 1
  const SplitExp split = split_exp(magnitude + magnitude, exponent_bias);
  const Doubles scale = from_biased_exponent(split.biased_k);
  const Doubles t = multiply_add(split.fraction, scale, scale - 1);
  return copysign(t / (t + 2), x);
}

// The biased k for which x / 2^k lies between sqrt(1/2) and sqrt(2).
SG_SIMD_INLINE Bits nearest_exponent(Doubles x) {
  return (bits_as<Bits>(x) + (bits_as<Bits>(all(1)) - bits_as<Bits>(all(0x1.6a09e667f3bcdp-1)))) >> mantissa_bits;
}

SG_SIMD_INLINE Doubles unbiased(Bits exponent) {
  return bits_as<Doubles>(exponent | bits_as<Bits>(all(integer_shift))) - (integer_shift + exponent_bias);
}

// log(2^k (1 + f)), from log(1 + f) = 2 atanh(s) = f - s (f - z P(z)), where s = f / (2 + f) and z = s^2.
SG_SIMD_INLINE Doubles log_of_split(Doubles k, Doubles f) {
  const Doubles s = f / (f + 2);
  const Doubles z = s * s;
  const Doubles z2 = z * z;
  const Doubles even =
      horner(z2, 0x1.5555555555558p-1, 0x1.2492492df26cep-2, 0x1.7462b5152e8a6p-3, 0x1.2b58f4c8d5f63p-3);
  const Doubles odd = horner(z2, 0x1.99999999952d8p-2, 0x1.c71c62e40b94ep-3, 0x1.39fe52a20dc69p-3);
  const Doubles correction = multiply_add(multiply_add(odd, z, even), z, -f);
  return multiply_add(k, all(ln2_high), multiply_add(s, correction, multiply_add(k, all(ln2_low), f)));
}

// Replaces the logarithm of x where x is not positive and finite.
SG_SIMD_INLINE Doubles with_log_limits(Doubles x, Doubles logarithm) {
  const Doubles limit = x == 0 ? all(-infinity) : all(not_a_number);
  const Doubles of_positive = x < infinity ? logarithm : x;
  return x <= 0 ? limit : of_positive;
}

SG_SIMD_INLINE Doubles log(Doubles x) {
  const auto subnormal = x < std::numeric_limits<double>::min();
  const Doubles normal = subnormal ? x * 0x1p54 : x;
  const Bits exponent = nearest_exponent(normal);
  const auto mantissa = bits_as<Doubles>(bits_as<Bits>(normal) - ((exponent - exponent_bias) << mantissa_bits));
  return with_log_limits(x, log_of_split(unbiased(exponent) - (subnormal ? all(54) : Doubles{}), mantissa - 1));
}

SG_SIMD_INLINE Doubles log1p(Doubles x) {
  const Doubles rounded = x + 1;
  const Bits exponent = nearest_exponent(rounded);
  // 2^-k, by way of 2^(2 - k), which is always normal.
  const Doubles scale = from_biased_exponent((2 * exponent_bias) + 2 - exponent) * 0.25;
  // (1 + x) / 2^k - 1, from x itself so that none of its bits are lost.
  const Doubles f = multiply_add(x, scale, scale - 1);
  return with_log_limits(rounded, copysign(log_of_split(unbiased(exponent), f), x));
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::simd::polynomial
