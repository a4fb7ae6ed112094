// What generated loops use so that the C++ compiler can vectorise them.
#pragma once

#include <shardgrad/ad/memory.h>
#include <shardgrad/support/prefetch.h>

#include <bit>
#include <cstdint>

// Before a loop whose iterations do not depend on one another. Clang's own hint draws a warning wherever it then does
// not vectorise, so Clang is left to check for itself.
// GCC would unroll a loop of fixed length whole, and forget the hint before it vectorises.
#ifdef __clang__
#define SG_INDEPENDENT_ITERATIONS
#define SG_FIXED_INDEPENDENT_ITERATIONS
#else
#define SG_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#define SG_FIXED_INDEPENDENT_ITERATIONS SG_INDEPENDENT_ITERATIONS _Pragma("GCC unroll 4")
#endif

namespace shardgrad::detail {

/// `mul_or_zero` with no branch. A compiler may not remove one that guards a product, which could raise an exception.
template <class Real> SG_ALWAYS_INLINE inline Real masked_mul_or_zero(Real d, Real p) {
  using Bits = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;
  return std::bit_cast<Real>(std::bit_cast<Bits>(d * p) & (d != 0 ? ~Bits{0} : Bits{0}) &
                             (p != 0 ? ~Bits{0} : Bits{0}));
}

template <class Real> SG_ALWAYS_INLINE inline Real own_copy(Real value) { return value; }

/// The address need not be valid.
SG_ALWAYS_INLINE inline void fetch_below(const void* place, std::size_t bytes) {
  prefetch(place, -static_cast<std::ptrdiff_t>(bytes));
}

} // namespace shardgrad::detail
