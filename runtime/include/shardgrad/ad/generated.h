// What every generated source file needs.
#pragma once

#include <shardgrad/ad/block_maths.h>
#include <shardgrad/ad/blocks.h>
#include <shardgrad/ad/checkpoints.h>
#include <shardgrad/ad/custom_rules.h>
#include <shardgrad/ad/device_rules.h>
#include <shardgrad/ad/distinct.h>
#include <shardgrad/ad/lookout.h>
#include <shardgrad/ad/native.h>
#include <shardgrad/ad/outlined.h>
#include <shardgrad/ad/pool.h>
#include <shardgrad/ad/precompiled.h>
#include <shardgrad/ad/roll.h>
#include <shardgrad/ad/sparse_copy.h>
#include <shardgrad/ad/support.h>
#include <shardgrad/ad/tangents.h>
#include <shardgrad/ad/team.h>
#include <shardgrad/ad/unchanged.h>
#include <shardgrad/ad/warnings.h>
#include <shardgrad/ad/wide_limits.h>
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
