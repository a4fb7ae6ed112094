#pragma once

#include <shardgrad/ad/arena.h>
#include <shardgrad/ad/reduced_shadows.h>

#include <memory>
#include <vector>

namespace shardgrad::detail {

/// What one thread adds to a huge shadow: a list of the runs of reals that it touches. Runs may overlap, and one is
/// listed again unless it was touched lately. A table that knew them all would not stay in the cache. Once that costs
/// half as much as a whole copy would, further additions go to a whole copy.
class SparseCopy {
public:
  explicit SparseCopy(const ReducedShadow& reduced);

  const ReducedShadow& reduced() const { return reduced_; }
  /// Replaces each address in the shadow by one to add to before the next call, around which reals [first, first +
  /// count) are in line. Cold, or the mere chance of this call would have a tile spill its registers.
  [[gnu::cold]] void locate(std::span<std::byte*> addresses, std::ptrdiff_t first, std::size_t count);
  /// For code that does not ask where to add.
  std::byte* whole();

  bool holds_nan() const;
  /// Adds `scale` times the copy to a shadow of its own kind.
  void add_to_shadow(double scale) const;
  void add_to_totals(double* totals) const;

private:
  struct Run {
    std::uint64_t key = 0;          // its offset into the shadow in bytes, above its count
    alignas(8) std::byte held[8]{}; // a single real, or else the address of the reals
  };

  struct Recent {
    std::uint64_t key = 0;
    Run* run = nullptr;
  };
  static constexpr unsigned recent_bits = 14;

  bool make_room(std::size_t runs, std::size_t count);
  template <class Visit> void for_each_real(const void* target, std::size_t size, Visit visit) const;

  ReducedShadow reduced_;
  std::vector<Recent> recent_;
  std::vector<std::span<Run>> blocks_; // the last is being filled, and has room up to `room_end_`
  Run* room_end_ = nullptr;
  std::byte* whole_ = nullptr;
  Arena memory_;
};

using SparseCopies = std::vector<std::unique_ptr<SparseCopy>>;

inline void* locate(void* sparse, void* address, std::ptrdiff_t first, std::size_t count) {
  if (!sparse) [[likely]]
    return address;
  auto* located = as<std::byte>(address);
  as<SparseCopy>(sparse)->locate({&located, 1}, first, count);
  return located;
}

} // namespace shardgrad::detail
