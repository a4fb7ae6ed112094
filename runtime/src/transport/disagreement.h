// Says why ranks failed to meet in a collective.
#pragma once

#include "transport/communicator.h"

#include <shardgrad/support/bytes.h>

namespace shardgrad::detail {

/// What this rank came to the current collective for. If that is to give up a call, it includes the exception at hand.
Bytes describe_arrival(const Communicator& comm);
/// Keeps the lowest rank's arrival, and the lowest that differs from it.
void merge_arrivals(Bytes& left, const Bytes& right);
[[noreturn]] void throw_disagreement(const Bytes& arrivals);

} // namespace shardgrad::detail
