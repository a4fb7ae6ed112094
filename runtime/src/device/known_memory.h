#pragma once

#include <shardgrad/device/extents.h>

namespace shardgrad::detail {

/// The replicated memory that one call of a generated function knows of. It is used under the GPU's lock.
struct KnownMemory {
  Extents borrowed; // of the caller's arguments, which a pullback outlives
  Extents kept;     // of the parameters and their shadows, which last as long as the call
  Extents made;     // the rest, which comes and goes

  const Extent* find(std::uintptr_t address) const {
    const Extent* at_end = nullptr;
    for (const Extents* each : {&kept, &borrowed, &made}) {
      const Extent* const found = each->find(address);
      if (found && address < found->end()) return found;
      if (found) at_end = found;
    }
    return at_end;
  }
};

} // namespace shardgrad::detail
