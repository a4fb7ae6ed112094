#pragma once

#include "ad/deferred.h"

#include <shardgrad/ad/sparse_copy.h>
#include <shardgrad/exec/layout.h>

namespace shardgrad::detail {

/// The huge shadows that one run of a stage keeps out of its totals, and each chunk's sparse copies of them.
class SparseReduction {
public:
  SparseReduction() = default;
  /// Takes the huge ones out of `shadows`, alike on every rank.
  SparseReduction(std::vector<ReducedShadow>& shadows, const Layout& layout);

  bool empty() const { return huge_.empty(); }
  bool has_parameters() const { return !empty() && huge_.back().is_parameter(); }
  /// Empty copies for a chunk, in place of any that it had.
  const SparseCopies& start(std::size_t chunk);
  bool holds_nan(std::size_t chunk) const;

  /// Collective: adds `scale` times all copies to the shadows.
  void add_to_shadows(double scale) const;
  /// Moves the parameters' copies into `deferred`.
  void defer_parameters(Deferred& deferred);

private:
  std::vector<ReducedShadow> huge_;  // the parameters last
  std::vector<SparseCopies> copies_; // by chunk
};

/// The fewest reals that cost more to clear and add than one worker's share of the elements costs to run.
std::size_t reals_that_outweigh(const Layout& layout);

} // namespace shardgrad::detail
