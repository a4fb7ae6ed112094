// The rules of limits.h for tiles and for long doubles.
#pragma once

#include <shardgrad/ad/limits.h>
#include <shardgrad/simd/operators.h>

namespace shardgrad::detail::inline SG_SIMD_TARGET {
namespace limits {

// Calls rule(bits of each argument...), and takes the result as reals again.
template <class Rule, class Real, int N, class... More>
SG_SIMD_INLINE Lanes<Real, N> on_bits(const Rule& rule, const Lanes<Real, N>& x, const More&... more) {
  using V = simd::Part<Real, N>;
  using B = simd::Signed<V>;
  return simd::from_parts<Real, N>([&](int k) SG_SIMD_LAMBDA {
    return simd::bits_as<V>(rule(simd::bits_as<B>(x.part[k]), simd::bits_as<B>(more.part[k])...));
  });
}

} // namespace limits

template <class Rule, class Real, int N>
SG_SIMD_INLINE Lanes<Real, N> limit(const Lanes<Real, N>& term, const Lanes<bool, N>& applies,
                                    const Lanes<Real, N>& d) {
  const auto rule = [](auto... each) SG_SIMD_LAMBDA { return Rule::template apply<Real>(each...); };
  return select(applies, limits::on_bits(rule, term, d), term);
}

template <class Real, int N>
SG_SIMD_INLINE Lanes<Real, N> mul_or_trace(const Lanes<Real, N>& d, const Lanes<Real, N>& p) {
  const auto rule = [](auto... each) SG_SIMD_LAMBDA { return limits::keeping_trace<Real>(each...); };
  return limits::on_bits(rule, mul_or_zero(d, p), d, p);
}

// A long double keeps a double's mark and its trace.

template <class Rule> long double limit(long double term, bool applies, long double d) {
  return applies ? masked_limit<Rule>(static_cast<double>(term), true, static_cast<double>(d)) : term;
}

template <class = void> long double mul_or_trace(long double d, long double p) {
  const long double product = d * p;
  // NOLINTNEXTLINE(misc-redundant-expression): it is zero only if finite.
  return product - product == 0 ? product : masked_mul_or_trace(static_cast<double>(d), static_cast<double>(p));
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
