// Gaussian elimination for a small matrix, with no need of a LAPACK.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace shardgrad::detail {

class LuFactors {
public:
  /// `entries` has the n rows one after another. Nothing if they are singular to within `epsilon`, whatever the units
  /// of the rows and the columns.
  static std::optional<LuFactors> of(std::vector<double> entries, std::size_t n, double epsilon);

  std::vector<double> solve(const std::vector<double>& b) const;
  std::vector<double> solve_transposed(std::vector<double> b) const;

private:
  LuFactors(std::vector<double> entries, std::size_t n);

  double& at(std::size_t i, std::size_t j) { return entries_[i * n_ + j]; }
  double at(std::size_t i, std::size_t j) const { return entries_[i * n_ + j]; }
  bool equilibrate();
  bool eliminate(double smallest_pivot);

  std::size_t n_;
  std::vector<double> entries_, row_sizes_, column_sizes_;
  std::vector<std::size_t> rows_; // of the original, in the order of the pivots
};

} // namespace shardgrad::detail
