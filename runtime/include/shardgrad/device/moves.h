// Moves a container's elements, or adds to their shadows, on the side where the elements are. From a GPU, only what
// crosses ranks passes through the host.
//
// Each rank chooses its own side. Both send the same messages and add in the same order, so no other rank can tell.
#pragma once

#include <shardgrad/data/lookup.h>
#include <shardgrad/device/extents.h>

namespace shardgrad::detail {

struct Move {
  /// This rank's elements. `to` is empty for the shadow of data.
  Extent from, to;
  std::size_t element_size;
  /// Matters only if elements are added.
  bool of_floats;
  /// Owns `to`, if that is a fresh container to fill. Otherwise `to` is a shadow to add to.
  std::shared_ptr<const void> fresh;
};

/// Whether a kernel could read these elements without an upload.
bool is_on_device(const Extent& elements);

// These are collective, as their routes are.
void move_along(const Route& route, const Move& move);
/// Each index gets the element that it names.
void take_by(const Lookup& lookup, const Move& move);
/// Each element gets the sum of the terms whose indices name it.
void sum_by(const Lookup& lookup, const Move& move);

} // namespace shardgrad::detail
