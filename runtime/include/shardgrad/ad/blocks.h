// What generated loops use so that the C++ compiler can vectorise them.
#pragma once

#include <shardgrad/ad/memory.h>

#include <bit>
#include <cstdint>

// Before a loop whose iterations do not depend on one another. Clang's own hint draws a warning wherever it then does
// not vectorise, so Clang is left to check for itself.
#ifdef __clang__
#define SG_INDEPENDENT_ITERATIONS
#else
#define SG_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace shardgrad::detail {

/// `mul_or_zero` with no branch. A compiler may not remove one that guards a product, which could raise an exception.
template <class Real> SG_ALWAYS_INLINE inline Real masked_mul_or_zero(Real d, Real p) {
  using Bits = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;
  return std::bit_cast<Real>(std::bit_cast<Bits>(d * p) & (d != 0 ? ~Bits{0} : Bits{0}) &
                             (p != 0 ? ~Bits{0} : Bits{0}));
}

/// The address need not be valid.
SG_ALWAYS_INLINE inline void fetch_below(const void* place, std::size_t bytes) {
  __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(place) - bytes));
}

/// Adds in several interleaved sums, which need not wait for each other.
template <class Real> Real sum_of_terms(const void* terms, std::size_t count) {
  constexpr std::size_t width = 8;
  Real sums[width]{};
  std::size_t i = 0;
  for (; i + width <= count; i += width)
    for (std::size_t k = 0; k < width; ++k) sums[k] += as<Real>(terms)[i + k];
  for (; i < count; ++i) sums[0] += as<Real>(terms)[i];
  for (std::size_t k = 1; k < width; ++k) sums[0] += sums[k];
  return sums[0];
}

} // namespace shardgrad::detail
