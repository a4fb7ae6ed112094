// Which arrays and objects the host's pointers lead into, so that a stage can copy to the device what its body reads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace shardgrad::detail {

struct Extent {
  std::uintptr_t first = 0;
  std::size_t bytes = 0;
  bool holds_pointers = false;

  std::uintptr_t end() const { return first + bytes; }
  std::byte* data() const { return reinterpret_cast<std::byte*>(first); }
};

inline Extent extent_of(const void* first, std::size_t bytes, bool holds_pointers) {
  return {reinterpret_cast<std::uintptr_t>(first), bytes, holds_pointers};
}

/// Lists the memory that some elements own.
using ListParts = void (*)(const void* elements, std::size_t bytes, std::vector<Extent>& parts);

/// Extents that do not overlap.
class Extents {
public:
  /// Joins it with any that it overlaps, which must be in use too.
  void join(Extent extent);
  /// Drops any that it overlaps, which are out of date.
  void replace(const Extent& extent);
  void remove(std::uintptr_t first) { all_.erase(first); }

  /// An address just past the end of one counts as in it, unless it is in another.
  const Extent* find(std::uintptr_t address) const;
  bool covers(const Extent& extent) const;

private:
  std::map<std::uintptr_t, Extent>::iterator first_overlapping(const Extent& extent);

  std::map<std::uintptr_t, Extent> all_;
};

} // namespace shardgrad::detail
