/* What a wrapper needs, after the user's file that it includes. That file may be C. */
#pragma once

#ifdef __cplusplus
#include <shardgrad/ad/complex_values.h>
#include <shardgrad/ad/native.h>

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

/* The tool's versions of the distributed operations call these. */
#ifdef SG_RUNTIME_INCLUDED
#include <shardgrad/ad/support.h>

#include <cmath>
#endif
#endif

/* Thunks repeat code that has been warned about already, and convert what they must. */
#ifdef __clang__
#define SG_QUIET_THUNKS _Pragma("clang diagnostic ignored \"-Weverything\"")
#else
#define SG_QUIET_THUNKS                                                                                                \
  _Pragma("GCC diagnostic ignored \"-Wmissing-declarations\"") _Pragma("GCC diagnostic ignored \"-Wpedantic\"")        \
      _Pragma("GCC diagnostic ignored \"-Wunused-parameter\"") _Pragma("GCC diagnostic ignored \"-Wunused-result\"")   \
          _Pragma("GCC diagnostic ignored \"-Wformat-security\"") _Pragma("GCC diagnostic ignored \"-Wcast-qual\"")    \
              _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")
#endif
#define SG_BEGIN_THUNKS _Pragma("GCC diagnostic push") SG_QUIET_THUNKS
#define SG_END_THUNKS _Pragma("GCC diagnostic pop")
