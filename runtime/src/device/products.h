// Decides how the products between a kernel's steps run: by a block's threads together, or in cuBLAS.
#pragma once

#include "device/gpu.h"

#include <optional>

namespace shardgrad::detail {

/// In one call of the library. More would only take memory.
inline constexpr std::size_t most_library_elements = std::size_t{1} << 18;

/// One of a kernel's products, for all of a rank's elements.
class PlannedProduct {
public:
  /// Null if it would reach outside a window. `windows` has the size of each array, but need not yet have its place.
  static std::optional<PlannedProduct> plan(const Kernel& kernel, const Kernel::Contraction& contraction,
                                            std::span<const Word> inputs, std::span<const Window> windows,
                                            std::size_t elements);

  /// What an element reads of its own rows, which a later product may read again.
  std::size_t row_bytes() const;
  bool adds_to_totals() const { return product_.adds_to_totals; }
  /// Whether a zero in a factor must cancel an infinite one, which a library does not do.
  bool or_zero() const { return product_.or_zero; }
  bool writes_rows() const { return !product_.adds_to_totals && !product_.target.is_by_slot; }
  bool suits_library(std::span<const Window> windows) const;

  /// The next two take the arrays' places from `windows`.
  Product for_kernel(std::span<const Window> windows, const Launch& launch, bool is_reproducible) const;
  void run_in_library(std::span<const Window> windows, const Launch& launch) const;

private:
  Product placed(std::span<const Window> windows, std::size_t slots) const;

  Product product_{}; // as if each array were one element's, at address zero
  unsigned uses_[3]{};
  std::size_t elements_ = 0;
  bool has_distinct_targets_ = false;
};

} // namespace shardgrad::detail
