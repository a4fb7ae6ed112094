// Reduced programs that the compiler once got wrong or refused.
#pragma once

#include "common.h"

#include <compare>
#include <iterator>
#include <memory>
#include <sstream>

inline Vector three_way_comparisons(const Vector& x) {
  return {x.begin() + 1 < x.end() ? x[0] : x[1], (x[0] <=> x[1]) < 0 ? x[2] : x[3],
          (&x[0] <=> &x[1]) < 0 ? x[4] : x[5]};
}

inline Vector batched_branches_that_both_save(const Vector& x) {
  return {sg::map_reduce(sg::range(50), [&](std::size_t i) {
    if (i % 7 == 3) return x[0];
    double y = x[1] * std::sin(0.3 + 0.7 * i * i);
    if (y > 0.25) {
      y = std::exp(-y) * x[2];
      if (i % 2 == 0) return y * y;
    } else if (y < -0.5) {
      y *= x[3];
    }
    return y + x[4] * y;
  })};
}

// Generated an unused variable.
inline Vector batched_histogram(const Vector& x) {
  return sg::accumulate(sg::range(30), Vector(4), [&](Vector& bins, std::size_t i) {
    bins[static_cast<int>(std::sin(i) + 2)] += 0.1 * i * std::cos(x[x.size() % 4]);
  });
}

inline Vector stable_partitioning(const Vector& x) {
  Vector v = x;
  std::stable_partition(v.begin(), v.end(), [](double each) { return each > 0; });
  return v;
}

inline Vector logging_through_an_iterator(const Vector& x) {
  std::ostringstream log;
  std::copy(x.begin(), x.end(), std::ostream_iterator<double>(log, " "));
  return {x[0] * x[1]};
}

inline Vector beta_function(const Vector& x) { return {std::beta(2 + x[0], 2 + x[1])}; }

inline Vector new_array_of_vectors(const Vector& x) {
  const auto rows = std::make_unique<Vector[]>(3);
  rows[1] = x;
  rows[2].push_back(rows[1][0] * rows[1][2]);
  return rows[2];
}

inline double from_static_table(double x) {
  static const double table[] = {std::sqrt(2.0), std::log(3.0)};
  return table[x > 0] * x;
}
inline Vector static_table(const Vector& x) { return {from_static_table(x[0]), from_static_table(-x[1])}; }
