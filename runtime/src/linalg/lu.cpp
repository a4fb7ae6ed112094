#include "linalg/lu.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace shardgrad::detail {

LuFactors::LuFactors(std::vector<double> entries, std::size_t n)
    : n_(n), entries_(std::move(entries)), row_sizes_(n), column_sizes_(n), rows_(n) {
  std::iota(rows_.begin(), rows_.end(), 0);
}

std::optional<LuFactors> LuFactors::of(std::vector<double> entries, std::size_t n, double epsilon) {
  LuFactors factors(std::move(entries), n);
  if (!factors.equilibrate() || !factors.eliminate(4 * static_cast<double>(n) * epsilon)) return std::nullopt;
  return factors;
}

// Divides each row, and then each column, by its largest entry.
bool LuFactors::equilibrate() {
  const auto scale = [&](std::vector<double>& sizes, std::size_t line_step, std::size_t entry_step) {
    for (std::size_t line = 0; line < n_; ++line) {
      double* const first = entries_.data() + line * line_step;
      for (std::size_t k = 0; k < n_; ++k) sizes[line] = std::max(sizes[line], std::abs(first[k * entry_step]));
      for (std::size_t k = 0; k < n_; ++k) first[k * entry_step] /= sizes[line];
    }
  };
  scale(row_sizes_, n_, 1);
  scale(column_sizes_, 1, n_);
  return std::ranges::all_of(entries_, [](double entry) { return std::isfinite(entry); });
}

bool LuFactors::eliminate(double smallest_pivot) {
  for (std::size_t k = 0; k < n_; ++k) {
    std::size_t best = k;
    for (std::size_t i = k + 1; i < n_; ++i)
      if (std::abs(at(i, k)) > std::abs(at(best, k))) best = i;
    if (std::abs(at(best, k)) <= smallest_pivot) return false;
    if (best != k) std::swap_ranges(&at(k, 0), &at(k, 0) + n_, &at(best, 0)), std::swap(rows_[k], rows_[best]);
    for (std::size_t i = k + 1; i < n_; ++i) {
      const double factor = at(i, k) /= at(k, k);
      for (std::size_t j = k + 1; j < n_; ++j) at(i, j) -= factor * at(k, j);
    }
  }
  return true;
}

std::vector<double> LuFactors::solve(const std::vector<double>& b) const {
  std::vector<double> x(n_);
  for (std::size_t i = 0; i < n_; ++i) {
    x[i] = b[rows_[i]] / row_sizes_[rows_[i]];
    for (std::size_t j = 0; j < i; ++j) x[i] -= at(i, j) * x[j];
  }
  for (std::size_t i = n_; i-- > 0;) {
    for (std::size_t j = i + 1; j < n_; ++j) x[i] -= at(i, j) * x[j];
    x[i] /= at(i, i);
  }
  for (std::size_t i = 0; i < n_; ++i) x[i] /= column_sizes_[i];
  return x;
}

std::vector<double> LuFactors::solve_transposed(std::vector<double> b) const {
  for (std::size_t i = 0; i < n_; ++i) b[i] /= column_sizes_[i];
  for (std::size_t i = 0; i < n_; ++i) {
    b[i] /= at(i, i);
    for (std::size_t j = i + 1; j < n_; ++j) b[j] -= at(i, j) * b[i];
  }
  std::vector<double> x(n_);
  for (std::size_t i = n_; i-- > 0;) {
    for (std::size_t j = 0; j < i; ++j) b[j] -= at(i, j) * b[i];
    x[rows_[i]] = b[i] / row_sizes_[rows_[i]];
  }
  return x;
}

} // namespace shardgrad::detail
