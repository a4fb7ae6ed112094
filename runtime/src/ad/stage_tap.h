#pragma once

#include <shardgrad/ad/reduced_shadows.h>

namespace shardgrad::detail {

/// Stands between the adjoint of the stage that fills a call's result and the rest of the reverse sweep. The adjoint's
/// totals are its sums, and then its copies of some shadows.
class StageTap {
public:
  /// Returns whether to run the elements. If not, `totals` are taken as their sum.
  virtual bool begin(std::size_t sums, std::span<const ReducedShadow> shadows, std::span<double> totals) = 0;
  /// The totals of one element. Several threads may call it at once.
  virtual void take(std::size_t element, const double* totals) = 0;

protected:
  ~StageTap() = default;
};

} // namespace shardgrad::detail
