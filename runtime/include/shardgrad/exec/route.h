// Exchanges in which each rank talks to a few partners.
#pragma once

#include <shardgrad/support/bytes.h>

#include <cstdint>
#include <vector>

namespace shardgrad::detail {

/// Consecutive items that this rank sends to `peer`, or gets from it.
struct Transfer {
  int peer;
  std::size_t first, count;
};

/// Two ranks list the transfers between them in the same order.
struct Route {
  std::vector<Transfer> leaving, arriving;
  /// The peer of the transfers that stay on this rank.
  int self = 0;
  /// Without this, no rank has another for a peer.
  bool is_collective = false;
  /// The ranks meet first, even if they are in step.
  bool meets = false;
  /// The same on every rank. It tells routes apart.
  std::uint64_t shape = 0;

  Route reversed() const { return {arriving, leaving, self, is_collective, meets, ~shape}; }
};

using KeepTransfer = FunctionRef<void(const Transfer& leaving, const Transfer& arriving)>;

/// Calls `write` for what leaves this rank. Then it calls `read` or `keep` for each transfer that arrives, in order.
/// None may throw, but for want of memory.
void exchange(const Route& route, EncodeElements write, DecodeElements read, KeepTransfer keep);

} // namespace shardgrad::detail
