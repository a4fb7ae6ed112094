// Keeps a zero from cancelling an infinite partial when both come from one point, as in exp(log(w)) at w = 0.
// A zero that comes from data, or from a branch not taken, must still cancel it. The two ops may be far apart, with
// memory and sums over ranks between them, so the first one tells the second through the derivative itself.
//
// Forward, the singular op (log) gives a NaN with a mark in its payload, which the flat op (exp) does not cancel.
// In reverse the flat op comes first, and cannot know that it will matter. It gives a trace in place of zero: a number
// too small to change a result, which the singular op turns into NaN.
#pragma once

#include <shardgrad/simd/target.h>

#include <bit>
#include <cstdint>
#include <limits>

namespace shardgrad::detail::inline SG_SIMD_TARGET {
namespace limits {

template <class Real> using Bits = std::conditional_t<sizeof(Real) == 8, std::int64_t, std::int32_t>;

template <class Real> inline constexpr Real trace = static_cast<Real>(sizeof(Real) == 8 ? 0x1p-900 : 0x1p-100);
/// What a trace may have grown to, through sums and partials.
template <class Real> inline constexpr Real largest_trace = static_cast<Real>(0x1p-64);
template <class Real> inline constexpr Real infinity = std::numeric_limits<Real>::infinity();
/// The high bits of a payload last through conversions between float and double.
template <class Real>
inline constexpr auto marked_nan = static_cast<Bits<Real>>(sizeof(Real) == 8 ? 0x7ffd'0000'0000'0000 : 0x7fe8'0000);

// The rules work on the bits of a number or of a vector, with no branch, so that loops which use them vectorise.
template <class Real> constexpr Bits<Real> bits(Real x) { return std::bit_cast<Bits<Real>>(x); }
template <class Real, class B> SG_SIMD_INLINE B magnitude(B x) { return x & std::numeric_limits<Bits<Real>>::max(); }
template <class B> SG_SIMD_INLINE B mask(bool condition) { return -static_cast<B>(condition); }
template <class B> SG_SIMD_INLINE B mask(B condition) { return condition; }
template <class B> SG_SIMD_INLINE B blend(B mask, B chosen, B otherwise) {
  return (mask & chosen) | (~mask & otherwise);
}

template <class Real, class B> SG_SIMD_INLINE B keeping_trace(B product, B d, B p) {
  const B is_trace = mask<B>(magnitude<Real>(d) < bits(largest_trace<Real>));
  return blend(is_trace & mask<B>(magnitude<Real>(p) >= bits(infinity<Real>)), d, product);
}

} // namespace limits

// Each rule gives what takes the place of `term`, the product of `d` and a partial, at a point where it applies.

struct MarkSingular {
  template <class Real, class B> SG_SIMD_INLINE static B apply(B term, B d) {
    return limits::blend(limits::mask<B>(limits::magnitude<Real>(d) != 0), B{} + limits::marked_nan<Real>, term);
  }
};

struct KeepMark {
  template <class Real, class B> SG_SIMD_INLINE static B apply(B term, B d) {
    return limits::blend(limits::mask<B>(limits::magnitude<Real>(d) == limits::marked_nan<Real>), d, term);
  }
};

/// Traces are all positive, so that they do not cancel one another.
struct LeaveTrace {
  template <class Real, class B> SG_SIMD_INLINE static B apply(B /*term*/, B d) {
    const B size = limits::magnitude<Real>(d), trace = B{} + limits::bits(limits::trace<Real>);
    return limits::blend(limits::mask<B>(size < trace), size, trace);
  }
};

struct FindTrace {
  template <class Real, class B> SG_SIMD_INLINE static B apply(B term, B d) {
    const B size = limits::magnitude<Real>(d);
    const B is_trace = limits::mask<B>(size != 0) & limits::mask<B>(size < limits::bits(limits::largest_trace<Real>));
    return limits::blend(is_trace, B{} + limits::marked_nan<Real>, term);
  }
};

template <class Rule, simd::Floating Real> SG_SIMD_INLINE Real masked_limit(Real term, bool applies, Real d) {
  using B = limits::Bits<Real>;
  const B plain = limits::bits(term);
  return std::bit_cast<Real>(
      limits::blend(limits::mask<B>(applies), Rule::template apply<Real>(plain, limits::bits(d)), plain));
}

template <class Rule, simd::Floating Real> SG_SIMD_INLINE Real limit(Real term, bool applies, Real d) {
  if (!applies) [[likely]]
    return term;
  return masked_limit<Rule>(term, true, d);
}

// `mul_or_zero`, but a trace stays one when the partial is infinite. That comes from infinite data or from overflow,
// unless the op is singular.

template <simd::Floating Real> SG_SIMD_INLINE Real masked_mul_or_trace(Real d, Real p) {
  using B = limits::Bits<Real>;
  const B product = limits::bits(d * p) & limits::mask<B>(p != 0);
  return std::bit_cast<Real>(limits::keeping_trace<Real>(product, limits::bits(d), limits::bits(p)));
}

template <simd::Floating Real> SG_SIMD_INLINE Real mul_or_trace(Real d, Real p) {
  const Real product = d * p;
  if (limits::magnitude<Real>(limits::bits(product)) < limits::bits(limits::infinity<Real>)) [[likely]]
    return product;
  return masked_mul_or_trace(d, p);
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
