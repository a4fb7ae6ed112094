#pragma once

#include "transport/communicator.h"

#include <shardgrad/exec/route.h>

namespace shardgrad::detail {

/// Sends the elements that leave this rank, copies those that stay unless they are in place, and has the communicator
/// expect the rest. Returns that, to be settled, or null if the route is not collective.
Communicator* begin_move(const Route& route, const void* source, void* target, std::size_t element_size);

} // namespace shardgrad::detail
