// Collectives built from messages between pairs of ranks. A library's own do not promise the same bits on every rank,
// cannot be interrupted when a rank has left, and take neither long nor variable lengths.
//
// Every collective starts with the same rounds between the same partners, which patterns.h has. So ranks at different
// collectives still meet, all of them learn of it in those rounds, and all throw std::logic_error with no message left
// behind.
#pragma once

#include "transport/communicator.h"

#include <shardgrad/support/function_ref.h>

#include <span>
#include <vector>

namespace shardgrad::detail {

/// Those first rounds alone, for a collective that goes on between other partners, or not at all.
void meet(Communicator& comm, Collective collective, std::uint64_t shape = 0);

/// Sums in place, with the same bits on every rank.
void all_sum(Communicator& comm, std::span<double> values);

/// Replaces `value` with the combination of all ranks' values, in rank order. `merge(left, right)` updates `left`,
/// must not throw, and must give the same result wherever it runs.
void all_combine(Communicator& comm, Bytes& value, FunctionRef<void(Bytes& left, const Bytes& right)> merge);

void all_concatenate(Communicator& comm, Bytes& value);

} // namespace shardgrad::detail
