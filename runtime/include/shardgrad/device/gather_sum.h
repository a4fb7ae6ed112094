// The one kernel behind `roll`, `take`, `scatter_add` and their transposes.
#pragma once

#include <cstddef>

namespace shardgrad::detail {

/// For each segment j, out[targets[j]] gets the sum of in[sources[k]] for k from starts[j] to starts[j + 1]. An element
/// is `width` items. One thread adds an item's terms in order, and in double, so it rounds as a loop on the host does.
struct GatherSum {
  enum Mode : unsigned char {
    copy, // of the bits of each segment's one term
    assign,
    add, // term by term to a double, and the rounded sum to a float
  };

  Mode mode;
  void* out;
  const void* in;
  /// Of an item: that of a float or a double, or for a copy 1 too.
  std::size_t out_size, in_size;
  std::size_t segments, width;
  /// A null list stands for 0, 1, 2 and so on. No target may repeat.
  const std::size_t *sources = nullptr, *starts = nullptr, *targets = nullptr;
};

} // namespace shardgrad::detail
