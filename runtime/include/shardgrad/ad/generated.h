// What every generated source file needs.
#pragma once

#include <shardgrad/ad/block_maths.h>
#include <shardgrad/ad/blocks.h>
#include <shardgrad/ad/checkpoints.h>
#include <shardgrad/ad/custom_rules.h>
#include <shardgrad/ad/limits.h>
#include <shardgrad/ad/native.h>
#include <shardgrad/ad/outlined.h>
#include <shardgrad/ad/pool.h>
#include <shardgrad/ad/precompiled.h>
#include <shardgrad/ad/sparse_copy.h>
#include <shardgrad/ad/support.h>
#include <shardgrad/ad/tangents.h>
#include <shardgrad/linalg/iterative.h>
#include <shardgrad/linalg/spectra.h>
#include <shardgrad/simd/operators.h>
#include <shardgrad/simd/polygamma.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

// An assertion that the tool lowered stays under NDEBUG, which would hide the function that reports its failure.
#ifdef NDEBUG
#pragma push_macro("NDEBUG")
#undef NDEBUG
#include <cassert>
#pragma pop_macro("NDEBUG")
#include <cassert> // NOLINT(readability-duplicate-include): turns `assert` off again
#endif

// Generated code spells out what the standard library does inside its own headers, where these warnings are off.
// It compares as the user's code did, which has been warned about already.
#ifdef __clang__
#define SG_QUIET_GENERATED                                                                                             \
  _Pragma("GCC diagnostic ignored \"-Wunused-but-set-variable\"")                                                      \
      _Pragma("GCC diagnostic ignored \"-Wtautological-compare\"")
#else
#define SG_QUIET_GENERATED                                                                                             \
  _Pragma("GCC diagnostic ignored \"-Wmaybe-uninitialized\"") _Pragma("GCC diagnostic ignored \"-Warray-bounds\"")     \
      _Pragma("GCC diagnostic ignored \"-Wstringop-overflow\"") _Pragma("GCC diagnostic ignored \"-Wuse-after-free\"") \
          _Pragma("GCC diagnostic ignored \"-Wfree-nonheap-object\"")                                                  \
              _Pragma("GCC diagnostic ignored \"-Wtype-limits\"")                                                      \
                  _Pragma("GCC diagnostic ignored \"-Wtautological-compare\"")                                         \
                      _Pragma("GCC diagnostic ignored \"-Waggressive-loop-optimizations\"")                            \
                          _Pragma("GCC diagnostic ignored \"-Wunused-but-set-variable\"")
#endif
#define SG_BEGIN_GENERATED                                                                                             \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wformat-security\"")                               \
      _Pragma("GCC diagnostic ignored \"-Wunused-result\"") SG_QUIET_GENERATED
#define SG_END_GENERATED _Pragma("GCC diagnostic pop")
