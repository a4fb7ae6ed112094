// What the models share with their serial twins, in which `Real` is a dual number.
#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <span>
#include <vector>

namespace sg = shardgrad;

namespace model {

using Reals = std::vector<double>;
using Row = std::span<const double>;
using std::sin;

/// Differs from one place to the next, so that an element in the wrong place shows.
inline double weight(std::size_t i) { return std::cos(1.3 * static_cast<double>(i)); }
/// Some places many times, and others never.
inline std::size_t pick(std::size_t i, std::size_t n) { return (i * i + 3 * (i % 2)) % n; }

inline std::size_t repeats(std::size_t i, std::size_t n) { return i + 40 == n ? 300 : 2; }

template <class Real> Real initial(const std::vector<Real>& x, std::size_t i) {
  return sin(x[0] * weight(i + 1) + x[1]);
}

template <class Real> Real mix(const Real& a, const Real& b, const Real& c) { return 0.5 * a + 0.3 * b * c; }

inline sg::Sharded<double> initial_shards(const Reals& x, std::size_t n) {
  return sg::map(sg::range(n), [&](std::size_t i) { return initial(x, i); });
}

inline sg::Rows<double> initial_rows(const Reals& x, std::size_t n, std::size_t cols) {
  return sg::map_rows(sg::range(n), cols, [&](std::span<double> row, std::size_t i) {
    for (std::size_t j = 0; j < cols; ++j) row[j] = initial(x, i * cols + j);
  });
}

inline double score(const sg::Sharded<double>& u) {
  return sg::map_reduce(sg::zip(sg::range(u.size()), u), [](std::size_t i, double v) { return weight(i) * v * v; });
}

inline double score(const sg::Rows<double>& u) {
  return sg::map_reduce(sg::zip(sg::range(u.size()), u), [](std::size_t i, Row row) {
    double total = 0;
    for (std::size_t j = 0; j < row.size(); ++j) total += weight(i * row.size() + j) * row[j] * row[j];
    return total;
  });
}

/// Each operation once.
inline double chain(const Reals& x, std::size_t n, int k) {
  const auto picks = sg::map(sg::range(n), [&](std::size_t i) { return pick(i, n); });
  const auto u = initial_shards(x, n);
  const auto mixed = sg::map(sg::zip(sg::roll(u, k), u, sg::take(u, picks)),
                             [](double a, double b, double c) { return mix(a, b, c); });
  const auto sums = sg::scan(sg::scatter_add(n, picks, mixed), 0, [](double a, double b) { return a + b; });
  return score(sg::map_rows(sums, 1, [](std::span<double> out, double sum) { out[0] = sum; }));
}

} // namespace model
