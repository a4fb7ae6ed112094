#pragma once

#include "transport/communicator.h"

#include <shardgrad/support/function_ref.h>

#include <cstddef>

namespace shardgrad::detail {

/// Collective: runs the tasks [0, n) on `workers` threads of each rank, giving the next to whichever is free.
///
/// `run` must not throw, and returns false if its task failed. Tasks start in ascending order, so none that could
/// have the lowest failure is dropped when a failure stops the handing out.
void dispatch_tasks(Communicator& comm, std::size_t workers, std::size_t n,
                    FunctionRef<bool(std::size_t worker, std::size_t task)> run);

} // namespace shardgrad::detail
