// What the system says about this process: where it came from, and what it runs.
#pragma once

#include <cstdint>

namespace shardgrad::detail {

/// Whether this process is a copy that `fork` made of another. It then has that one's memory, but none of its other
/// threads, and no part in its MPI job.
bool is_forked();

/// How many forks lie between this process and the first that asked. What notes this when it is made can
/// later tell that it is a copy.
unsigned fork_depth();

// Two processes must share these for one's bytes to mean the same to the other, and for both to compute the same bits.
/// Of the executable or shared library that holds this copy of the runtime.
std::uint64_t binary_fingerprint();
/// Of the C library's version, and of the processor features by which it chooses its maths functions.
std::uint64_t maths_fingerprint();

/// Equal for processes that share memory and cores.
std::uint64_t machine_fingerprint();
/// Equal for those of them that also reach each other without a network.
std::uint64_t host_fingerprint();

} // namespace shardgrad::detail
