#include <shardgrad/ad/lookout.h>

#include <algorithm>

namespace shardgrad::detail {

// A tile's gathers of single numbers wait together, so they need help only beyond the second-level cache. Random jumps
// are mostly longer than a fifth of their table.
void Lookout::watch(std::size_t target, const void* first, std::size_t bytes) {
  const std::uintptr_t shortest = bytes > 2 * sizeof(double) ? 1 << 17 : 1 << 20;
  const auto now = reinterpret_cast<std::uintptr_t>(first), before = std::exchange(targets_[target].last, now);
  targets_[target].balance += std::max(now, before) - std::min(now, before) >= shortest ? 1 : -1;
}

void Lookout::decide(std::size_t more) {
  constexpr std::size_t enough = 32;
  if (std::exchange(watched_, watched_ + more) < enough) return;
  is_watching_ = false;
  wanted_ = 0;
  for (std::size_t k = 0; k < most_targets; ++k) wanted_ |= (targets_[k].balance > 0 ? 1U : 0U) << k;
}

} // namespace shardgrad::detail
