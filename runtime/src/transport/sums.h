// The ways to sum arrays of doubles over all ranks. Each leaves the same bits on every rank.
#pragma once

#include "transport/communicator.h"

namespace shardgrad::detail {

/// Whether a sum of this length repays the rounds of a meeting in front of it.
bool is_long_sum(const Communicator& comm, std::size_t length);
/// Whether the messages of a long sum may need packing, or pieces of this rank's own choosing.
bool needs_envelopes(const Communicator& comm, std::span<const double> values);

void sum_in_first_rounds(Communicator& comm, std::span<double> values);
/// For ranks that have met. One copy leaves each host, in shares that its ranks carry side by side.
void sum_long(Communicator& comm, std::span<double> values);

} // namespace shardgrad::detail
