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

inline Vector appending_after_the_last_address(const Vector& x) {
  Vector path{x[0]};
  const double* last = &path.back();
  for (std::size_t i = 1; i < x.size(); ++i) {
    path.push_back(*last * x[i]);
    last = &path.back();
  }
  return path;
}

inline Vector sums_beside_an_outer_product(const Vector& x) {
  const std::size_t n = x.size() / 2;
  Vector results(n * n + n);
  for (std::size_t i = 0; i < n; ++i) {
    double sum = 0;
    for (std::size_t j = 0; j < n; ++j) {
      sum += x[i + j] * x[j];
      for (std::size_t k = 0; k < n; ++k) results[j * n + k] += x[i + j] * x[k];
    }
    results[n * n + i] = sum;
  }
  return results;
}

inline int latest_steps = 0;
inline double counted_square(double x) {
  latest_steps = x > 0 ? 2 : 3;
  return x * x;
}
SG_PULLBACK_OF(counted_square) inline void counted_square_pullback(double x, const double& d_result, double& d_x) {
  d_x += 2 * x * d_result;
}
inline Vector rule_that_writes_a_global(const Vector& x) {
  double total = 0;
  for (const double each : x) {
    const double square = counted_square(each);
    total += square * latest_steps;
  }
  return {total};
}

struct Flagged {
  unsigned kind : 3;
  double value;
  unsigned seen : 1;
};
inline Vector copy_beside_bit_fields(const Vector& x) {
  Flagged first = Flagged();
  first.value = x[0] * x[1];
  const Flagged second = first;
  return {second.value};
}

struct Planar {
  double x, y;
};
struct Phase {
  Planar position, velocity;
};
inline Vector indexing_into_the_next_struct(const Vector& x) {
  Phase phase{{1, 2}, {x[0], x[1]}};
  const double* flat = &phase.position.x;
  double total = 0;
  for (std::size_t i = 0; i < x.size(); ++i) total += flat[i % 4] * x[i];
  return {total};
}

inline Vector text_shorter_than_its_array(const Vector& x) {
  const char label[40] = "ab";
  double total = 0;
  for (const char letter : label) total += letter * x[0];
  return {total};
}

struct Open {
  double value;
};
class Closed : public Open {
  using Open::value;

public:
  void set(double x) { value = x; }
  double get() const { return value; }
};
inline Vector member_made_private_by_using(const Vector& x) {
  std::vector<Closed> items(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) items[i].set(x[i]);
  double product = 1;
  for (const Closed& item : items) product *= item.get();
  return {product};
}

inline double workspace[2];
inline const std::span<double> view_of_workspace = workspace;
inline Vector constant_view_of_what_changes(const Vector& x) {
  double total = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    workspace[0] = 1.0 + i;
    total += view_of_workspace[0] * x[i];
  }
  return {total};
}

inline Vector fixed_entry_of_long_doubles(const Vector& x) {
  const std::vector<long double> wide(x.begin(), x.end());
  long double total = 0;
  for (std::size_t i = 1; i < wide.size(); ++i) total += wide[0] * wide[i];
  return {static_cast<double>(total)};
}
