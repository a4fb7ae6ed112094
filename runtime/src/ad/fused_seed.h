// A fused stage runs its adjoint before its cotangent is known. With a seed of 1, its derivatives may leave the range
// that the true cotangent would have kept them in, as in the logarithm of a sum of huge terms.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace shardgrad::detail {

/// A power of two to run the stage again with, or 1. `totals` starts with the sum. Derivatives that are not among
/// them are judged by the sum.
inline double better_seed(std::span<const double> totals, int lowest_exponent, bool has_other_derivatives) {
  const double sum = totals.front();
  if (!std::isfinite(sum)) return 1;
  const int exponent = sum == 0 ? 0 : std::ilogb(sum);
  const bool overflows = !std::ranges::all_of(totals, [](double x) { return std::isfinite(x); }) ||
                         (has_other_derivatives && exponent > -lowest_exponent);
  // The margins keep the seed itself within the range of a float body.
  if (overflows) return std::ldexp(1, -std::max(exponent - 16, 32));
  if (exponent >= lowest_exponent) return 1;
  const auto size = [](double x) { return std::abs(x); };
  const int largest = std::ilogb(std::ranges::max(totals, {}, size));
  return largest < lowest_exponent ? std::ldexp(1, std::min(-largest - 40, 1000)) : 1;
}

} // namespace shardgrad::detail
