// All that the runtime needs from OpenMP.
#pragma once

#include <shardgrad/support/function_ref.h>

#include <cstddef>

namespace shardgrad::detail {

/// This rank's part of the cores that it may run on, and of any quota of processor time. At least 1.
int default_threads(int ranks_sharing_cores);

/// Calls `work(thread, team)` on each thread of a team of up to `wanted`. Thread 0 is the caller. OpenMP may grant
/// fewer, for example inside an application's own parallel region. `work` must not throw.
void run_team(std::size_t wanted, FunctionRef<void(std::size_t thread, std::size_t team)> work);

/// Calls `work` once for each index below `count`, on up to `threads` threads. `work` must not throw.
void run_each(std::size_t count, std::size_t threads, FunctionRef<void(std::size_t index)> work);

} // namespace shardgrad::detail
