#pragma once

#include "messages/exchange.h"

namespace shardgrad::detail {

/// Makes a collective call, and gives it a itinerary of messages between pairs of ranks.
void run_collective(Exchange& exchange, const CallWords& call);

} // namespace shardgrad::detail
