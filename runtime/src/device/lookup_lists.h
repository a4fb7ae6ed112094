// A Lookup's lists on the device. Each goes there when it is first needed, and lasts as long as the Lookup.
#pragma once

#include "device/gpu.h"

#include <shardgrad/data/lookup.h>

#include <optional>

namespace shardgrad::detail {

/// The positions in a list, grouped by the element that they name, as a GatherSum takes them.
struct Segments {
  Buffer sources, starts, targets;
  std::size_t count = 0;
  std::size_t longest = 0;
};

/// Used under the GPU's lock.
class LookupLists {
public:
  static LookupLists& of(const Lookup& lookup);

  const std::size_t* places(const Lookup& lookup);
  const std::size_t* offered(const Lookup& lookup);
  const Segments& by_place(const Lookup& lookup);
  const Segments& by_offered(const Lookup& lookup);

private:
  Buffer places_, offered_;
  std::optional<Segments> by_place_, by_offered_;
};

} // namespace shardgrad::detail
