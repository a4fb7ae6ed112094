#pragma once

#include <shardgrad/ad/arena.h>
#include <shardgrad/ad/reduced_shadows.h>

#include <memory>
#include <vector>

namespace shardgrad::detail {

/// What one thread adds to a huge shadow: a list of the runs of reals that it touches. Runs may overlap.
/// Once the list costs half as much as a whole copy would, further additions go to a whole copy.
class SparseCopy {
public:
  explicit SparseCopy(const ReducedShadow& reduced);

  const ReducedShadow& reduced() const { return reduced_; }
  /// Replaces each address in the shadow by one to add to, around which reals [first, first + count) are in line.
  /// Cold, or the mere chance of this call would have a tile spill its registers.
  [[gnu::cold]] void locate(std::span<std::byte*> addresses, std::ptrdiff_t first, std::size_t count);
  /// For code that does not ask where to add.
  std::byte* whole();

  bool holds_nan() const;
  /// Adds `scale` times the copy to a shadow of its own kind.
  void add_to_shadow(double scale) const;
  void add_to_totals(double* totals) const;

private:
  struct Run {
    std::size_t offset; // into the shadow, in bytes
    std::size_t count;
    std::byte* reals;
  };

  std::byte* run_at(std::size_t offset, std::size_t count);
  template <class Visit> void for_each_real(Visit visit) const;

  ReducedShadow reduced_;
  std::size_t bytes_ = 0;
  std::vector<Run> runs_, recent_;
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
