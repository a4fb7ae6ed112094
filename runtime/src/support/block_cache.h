// Each step of a solver frees arrays as long as those that the next one makes. The allocator would hand long ones back
// to the system, and fresh memory costs a page fault for every few hundred values. So some are kept for reuse.
#pragma once

#include <cstddef>

namespace shardgrad::detail {

/// Aligned to a cache line. Any thread may call these.
void* acquire_block(std::size_t bytes);
void release_block(void* memory, std::size_t bytes) noexcept;

} // namespace shardgrad::detail
