#pragma once

#include <cstddef>
#include <cstdint>

namespace shardgrad::detail {

/// Asks for the memory `bytes` from `place`, which need not be valid. g++ drops a call of any function that does no
/// more than this, so a caller must be inlined too, or have effects of its own.
[[gnu::always_inline]] inline void prefetch(const volatile void* place, std::ptrdiff_t bytes = 0) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(place) + static_cast<std::uintptr_t>(bytes)));
}

} // namespace shardgrad::detail
