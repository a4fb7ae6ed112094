// Which ranks share a host, as the groups in which collectives keep their traffic off the network.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace shardgrad::detail {

struct Group {
  /// Ascending.
  std::vector<int> ranks;
  /// This rank's index among them, or -1.
  int place = -1;

  int size() const { return static_cast<int>(ranks.size()); }
  bool has_me() const { return place >= 0; }
};

/// A job on one host has no network to spare, so each of its ranks counts as a host of its own.
struct Placement {
  /// With a host for each rank.
  Placement(int rank, int size);
  /// `hosts` has a number for each rank, which those on its host share.
  Placement(int rank, std::span<const std::uint64_t> hosts);

  /// The consecutive ranks around this one that are on its host. Combining those first keeps rank order.
  Group run;
  /// The first rank of each run.
  Group leaders;

  /// All ranks on this one's host.
  Group host;
  /// The fewest ranks on any host. So many of each host's first ranks carry a share of a long sum across the network.
  int lanes = 1;
  /// The ranks that carry the same share as this one. Empty if it carries none.
  Group lane;
  /// Whether some host has several runs.
  bool is_scattered = false;
};

} // namespace shardgrad::detail
