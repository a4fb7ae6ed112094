#pragma once

#include <cstddef>
#include <cstdint>

namespace shardgrad::detail {

/// Of an element among a rank's distinct ones. A stage reads one for each index, so it is narrow.
using Place = std::uint32_t;

/// What a stage adds to, in place of the values of a `scatter_add`. A chunk's sums are consecutive, and its own.
struct OpenSums {
  void* first;
  const Place* places;
  std::size_t size; // of a sum

  /// For a chunk that starts again.
  void clear(std::size_t begin, std::size_t end) const;
};

} // namespace shardgrad::detail
