// What the parts of a long block need. They call the longer operations, which would be slow to compile at every use.
#pragma once

#include <shardgrad/ad/wide_limits.h>
#include <shardgrad/simd/maths.h>

#define SG_OUTLINED __attribute__((noinline))

namespace shardgrad::detail::inline SG_SIMD_TARGET::outlined {

using namespace detail; // The rest stay inline.

/// One vector of a tile, which unlike the whole is passed in a register.
template <class T, int N> SG_SIMD_INLINE Lanes<T, Lanes<T, N>::part_lanes> vector_of(const Lanes<T, N>& x, int k) {
  return {simd::from_parts<T, Lanes<T, N>::part_lanes>([&](int) SG_SIMD_LAMBDA { return x.part[k]; })};
}

// Static, so that the compiler knows which registers a call leaves alone.
#define SG_OUTLINE(name)                                                                                               \
  template <class... Rule, class... X> [[gnu::noinline, gnu::const]] static auto name(X... x) noexcept {               \
    return detail::name<Rule...>(x...);                                                                                \
  }                                                                                                                    \
  template <class T, int N, class... More>                                                                             \
    requires(Lanes<T, N>::parts > 1)                                                                                   \
  SG_SIMD_INLINE static Lanes<T, N> name(const Lanes<T, N>& x, const More&... more) {                                  \
    return simd::from_parts<T, N>(                                                                                     \
        [&](int k) SG_SIMD_LAMBDA { return outlined::name(vector_of(x, k), vector_of(more, k)...).part[0]; });         \
  }

SG_OUTLINE(mul_or_zero)
SG_OUTLINE(mul_or_trace)
SG_OUTLINE(limit)
SG_OUTLINE(exp)
SG_OUTLINE(log)
SG_OUTLINE(log1p)
SG_OUTLINE(tanh)
SG_OUTLINE(tanh_slope)
#undef SG_OUTLINE

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::outlined
