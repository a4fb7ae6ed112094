#include "ad/sparse_reduction.h"

#include "exec/session.h"

#include <shardgrad/exec/collectives.h>

#include <algorithm>

namespace shardgrad::detail {

std::size_t reals_that_outweigh(const Layout& layout) {
  constexpr std::size_t reals_per_element = 8;
  const std::size_t workers = in_body() ? 1 : session().threads() * static_cast<std::size_t>(ranks());
  return layout.size() / workers * reals_per_element;
}

SparseReduction::SparseReduction(std::vector<ReducedShadow>& shadows, const Layout& layout) {
  const std::size_t shortest = std::max(std::size_t{1} << 18, reals_that_outweigh(layout));
  const auto is_huge = [&](const ReducedShadow& each) { return each.count >= shortest; };
  std::ranges::copy_if(shadows, std::back_inserter(huge_), is_huge);
  std::erase_if(shadows, is_huge);
  if (!empty()) copies_.resize(chunk_count(layout));
}

const SparseCopies& SparseReduction::start(std::size_t chunk) {
  static const SparseCopies none;
  if (empty()) return none;
  copies_[chunk].clear();
  for (const ReducedShadow& each : huge_) copies_[chunk].push_back(std::make_unique<SparseCopy>(each));
  return copies_[chunk];
}

bool SparseReduction::holds_nan(std::size_t chunk) const {
  return !empty() && std::ranges::any_of(copies_[chunk], &SparseCopy::holds_nan);
}

void SparseReduction::add_to_shadows(double scale) const {
  for (std::size_t k = 0; k < huge_.size(); ++k) {
    if (peer_count() > 1) {
      std::vector<double> total(huge_[k].count);
      for (const SparseCopies& copies : copies_) copies[k]->add_to_totals(total.data());
      all_reduce(total);
      add_totals({&huge_[k], 1}, total.data(), scale);
    } else if (scale != 0) {
      for (const SparseCopies& copies : copies_) copies[k]->add_to_shadow(scale);
    }
  }
}

void SparseReduction::defer_parameters(Deferred& deferred) {
  for (; has_parameters(); huge_.pop_back()) {
    for (SparseCopies& copies : copies_) {
      copies.back()->add_to_totals(deferred.of_worker(0).totals_of(huge_.back()));
      copies.pop_back();
    }
  }
}

} // namespace shardgrad::detail
