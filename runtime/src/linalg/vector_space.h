// The vectors of a linear system, of which each rank may hold a part. Sums then have the same bits on all ranks.
#pragma once

#include <shardgrad/linalg/linear_system.h>

#include <array>

namespace shardgrad::detail {

class VectorSpace {
public:
  using Numbers = LinearSystem::Numbers;

  VectorSpace() = default;
  /// Collective, if it is sharded.
  VectorSpace(std::size_t local_size, bool is_sharded);

  /// Of all ranks' parts.
  std::size_t size() const { return size_; }
  double sum(const Numbers& x) const;
  double dot(const Numbers& x, const Numbers& y) const;
  double norm(const Numbers& x) const;
  /// Those of `x` with two others, in one pass.
  std::array<double, 2> dots(const Numbers& x, const Numbers& y, const Numbers& z) const;
  /// Adds a x to y, and returns its squared norm.
  double add_and_square(double a, const Numbers& x, Numbers& y) const;

  /// About the size of each entry of the product with `x`, were nothing in it to cancel. It comes from products with
  /// random multiples of the entries.
  Numbers sizes_of_terms(const LinearSystem::Product& times, const Numbers& x, int probes) const;

private:
  /// The sums of the `N` terms that `terms(i)` gives for each of this rank's `count` entries.
  template <std::size_t N> std::array<double, N> sums(std::size_t count, auto terms) const;

  std::size_t size_ = 0, first_ = 0;
  bool is_sharded_ = false;
};

/// x += step direction, and then direction = r + ratio direction.
void step_and_turn(double step, LinearSystem::Numbers& x, const LinearSystem::Numbers& r, double ratio,
                   LinearSystem::Numbers& direction);
/// y = a x + c y
void combine(double a, const LinearSystem::Numbers& x, double c, LinearSystem::Numbers& y);
LinearSystem::Numbers entry_by_entry(LinearSystem::Numbers x, const LinearSystem::Numbers& factors);

} // namespace shardgrad::detail
