// The one context of a Python process.
#pragma once

#include <shardgrad/exec/context.h>

namespace shardgrad::detail::python {

/// Starts MPI if nobody has, and opens the context. Call it once.
Session& open_world();
/// Ends the context, and MPI if `open_world` started it.
void close_world();

} // namespace shardgrad::detail::python
