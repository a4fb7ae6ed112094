// What two processes must share for one's bytes to mean the same to the other, and for both to compute the same bits.
#pragma once

#include <cstdint>

namespace shardgrad::detail {

/// Of the executable or shared library that holds this copy of the runtime.
std::uint64_t binary_fingerprint();
/// Of the C library's version, and of the processor features by which it chooses its maths functions.
std::uint64_t maths_fingerprint();

} // namespace shardgrad::detail
