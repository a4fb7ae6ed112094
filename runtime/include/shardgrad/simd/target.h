// The instruction set that a translation unit is built for.
#pragma once

#include <shardgrad/support/host_device.h>

#include <type_traits>

// Everything lives in an inline namespace named for the instruction set, so that translation units built with
// different -m flags never share an inline function.
#if defined(__AVX512F__)
#define SG_SIMD_BYTES 64
#define SG_SIMD_TARGET simd512
#elif defined(__AVX2__) && defined(__FMA__)
#define SG_SIMD_BYTES 32
#define SG_SIMD_TARGET simd256_fma
#elif defined(__AVX2__)
#define SG_SIMD_BYTES 32
#define SG_SIMD_TARGET simd256
#elif defined(__FMA__)
#define SG_SIMD_BYTES 16
#define SG_SIMD_TARGET simd128_fma
#elif defined(__AVX__)
#define SG_SIMD_BYTES 16
#define SG_SIMD_TARGET simd128_avx
#elif defined(__SSE4_1__)
#define SG_SIMD_BYTES 16
#define SG_SIMD_TARGET simd128_sse4
#else
#define SG_SIMD_BYTES 16
#define SG_SIMD_TARGET simd128
#endif

// Forced inlining keeps tiles in registers. Under the address sanitizer the operations stay calls instead: they are
// then still checked when a long body opts out with no_sanitize_address, as it must to compile quickly under GCC.
// So they do without optimisation, where inlining only takes the compiler's time.
#if defined(__CUDACC__)
#define SG_SIMD_INLINE SG_HOST_DEVICE inline
#define SG_SIMD_LAMBDA
#elif defined(__SANITIZE_ADDRESS__) || !defined(__OPTIMIZE__)
#define SG_SIMD_INLINE inline
#define SG_SIMD_LAMBDA
#else
#define SG_SIMD_INLINE [[gnu::always_inline]] inline
#define SG_SIMD_LAMBDA __attribute__((always_inline))
#endif

namespace shardgrad::detail::inline SG_SIMD_TARGET::simd {

template <class T>
concept Floating = std::is_floating_point_v<T>;

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::simd
