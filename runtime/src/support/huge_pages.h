#pragma once

#include <cstddef>
#include <memory>
#include <sys/mman.h>

namespace shardgrad::detail {

inline constexpr std::size_t huge_page = std::size_t{2} << 20;

/// For fresh memory that is about to be filled: a fault for each 4 KiB costs as much as reading numbers into it.
/// It is only advice, so a refusal is ignored.
inline void prefer_huge_pages(void* memory, std::size_t bytes) {
  if (std::align(huge_page, huge_page, memory, bytes)) ::madvise(memory, bytes - bytes % huge_page, MADV_HUGEPAGE);
}

} // namespace shardgrad::detail
