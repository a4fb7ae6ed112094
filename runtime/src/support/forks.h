#pragma once

namespace shardgrad::detail {

/// Whether this process is a copy that `fork` made of another. It then has that one's memory, but none of its other
/// threads, and no part in its MPI job.
bool is_forked();

/// How many forks lie between this process and the first that asked. What notes this when it is made can
/// later tell that it is a copy.
unsigned fork_depth();

} // namespace shardgrad::detail
