#pragma once

#include <cstddef>

namespace shardgrad::detail {

/// What a stage adds to, in place of the values of a `scatter_add`. Element i has `width` items, from
/// `i * width + offsets[i]` on. A chunk's are consecutive, and its own.
struct OpenSums {
  void* items;
  const std::ptrdiff_t* offsets;
  std::size_t width, item_size;

  /// For a chunk that starts again.
  void clear(std::size_t begin, std::size_t end) const;
};

} // namespace shardgrad::detail
