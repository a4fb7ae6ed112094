// Bodies that make it hard to find a thread's copy of a shadow.
#pragma once

#include <shardgrad/shardgrad.h>

#include <array>
#include <vector>

namespace sg = shardgrad;

namespace model {

enum class Way { one_sum, two_stages, tasks };

/// The sum of term(0), ..., term(n - 1).
template <class Term> double total_by(Way way, std::size_t n, Term term) {
  if (way == Way::one_sum) return sg::map_reduce(sg::range(n), term);
  return way == Way::two_stages ? sg::sum(sg::map(sg::range(n), term)) : sg::pmap_reduce(n, term);
}

/// `back` steps back from a pointer past the end.
template <class Real> double last_entries(const std::vector<std::vector<Real>>& rows, Way way) {
  return total_by(way, 40 * rows.size(), [&](std::size_t i) {
    const std::size_t row = i % rows.size();
    return static_cast<double>(row + 1) * rows[row].back() + rows[row].front();
  });
}

SG_DIFFERENTIABLE inline double last_doubles(const std::vector<std::vector<double>>& rows, Way way) {
  return last_entries(rows, way);
}

SG_DIFFERENTIABLE inline double last_floats(const std::vector<std::vector<float>>& rows, Way way) {
  return last_entries(rows, way);
}

SG_DIFFERENTIABLE inline double indexed_from_the_end(const std::vector<double>& a, const std::vector<double>& b) {
  const double* const end = &a.back() + 1;
  return sg::map_reduce(sg::range(100),
                        [&](std::size_t i) { return 2 * end[-1 - static_cast<std::ptrdiff_t>(i)] + 3 * b[i]; });
}

struct EndsInAnArray {
  std::vector<double> first;
  std::array<double, 2> last;
};

SG_DIFFERENTIABLE inline double ends_of_members(const EndsInAnArray& a, const std::array<double, 2>& b, Way way) {
  const std::vector<const double*> ends{a.last.data() + 2, b.data() + 2};
  return total_by(way, 100,
                  [&](std::size_t i) { return static_cast<double>(1 + i % 2) * ends[i % 2][-1] + a.first[0]; });
}

struct Weights {
  std::vector<double> left;
  std::vector<float> right;
};

/// Each stage reads one layer. The last layer is never read.
SG_DIFFERENTIABLE inline double layer_by_layer(const std::vector<Weights>& layers, double x, std::size_t n) {
  for (std::size_t k = 0; k + 1 < layers.size(); ++k) {
    const Weights& layer = layers[k];
    const auto [left, right] = sg::parallel([&] { return layer.left[k] * x; }, [&] { return layer.right[k] * x; });
    x = left + right + sg::map_reduce(sg::range(n), [&](std::size_t i) { return layer.right[100 + i % 8] * x; });
  }
  return x;
}

} // namespace model
