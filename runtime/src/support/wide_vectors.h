#pragma once

// The library is built for any processor. This gives a function a faster copy, whose results have the same bits.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SG_IN_WIDE_VECTORS [[gnu::flatten, gnu::target_clones("avx2", "default")]]
#else
#define SG_IN_WIDE_VECTORS
#endif
