// Elements that look things up in a large table wait for memory, since the processor cannot foresee where. So a body
// works out the addresses of some later elements too, and asks for those.
#pragma once

#include <shardgrad/ad/stage.h>
#include <shardgrad/support/prefetch.h>

namespace shardgrad::detail {

/// Some runs of `length` consecutive elements.
template <int length, int runs> struct LaterElements {
  std::int64_t first, between_runs;
  bool exist;

  SG_ALWAYS_INLINE std::size_t size() const { return exist ? length * runs : 0; }
  SG_ALWAYS_INLINE std::size_t operator[](std::size_t k) const {
    return static_cast<std::size_t>(first) + k % length + k / length * static_cast<std::size_t>(between_runs);
  }
};

/// For a plain body, which goes through its elements in the direction of `step`.
SG_ALWAYS_INLINE inline LaterElements<1, 1> later_than(const Worker& worker, std::size_t element, std::int64_t step) {
  constexpr std::int64_t distance = 8;
  const std::size_t later = element + static_cast<std::size_t>(distance * step);
  return {static_cast<std::int64_t>(later), 0, later >= worker.begin && later < worker.end};
}

/// Asking costs time, so it first watches each access, and keeps to those in which consecutive elements are far apart.
class Lookout {
public:
  /// As in lib/Target/Simd/LookAhead.cpp.
  static constexpr std::size_t most_targets = 8;

  /// How many of them to look at.
  SG_ALWAYS_INLINE std::size_t count(const auto& later) {
    if (wanted_ == 0) return 0;
    if (is_watching_) [[unlikely]]
      decide(later.size());
    return later.size();
  }

  /// `target` tells a body's accesses apart.
  SG_ALWAYS_INLINE void fetch(std::size_t target, const void* first, std::size_t bytes) {
    if ((wanted_ >> target & 1) == 0) return;
    if (is_watching_) [[unlikely]]
      return watch(target, first, bytes);
    // The processor follows a longer row by itself.
    const auto last = static_cast<std::ptrdiff_t>(bytes < longest ? bytes : longest) - 1;
    for (std::ptrdiff_t offset = 0; offset < last; offset += line) prefetch(first, offset);
    if (bytes > sizeof(double)) prefetch(first, last);
  }

private:
  static constexpr std::ptrdiff_t line = 64;
  static constexpr std::size_t longest = 4 * line;

  struct Target {
    std::uintptr_t last;
    int balance; // of long jumps over short ones
  };

  void watch(std::size_t target, const void* first, std::size_t bytes);
  void decide(std::size_t more);

  bool is_watching_ = true;
  unsigned wanted_ = ~0U; // a bit for each target
  std::size_t watched_ = 0;
  Target targets_[most_targets] = {};
};

} // namespace shardgrad::detail
