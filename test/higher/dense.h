#pragma once

#include <shardgrad/shardgrad.h>

#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace sg = shardgrad;

namespace dense {

struct Line {
  double slope;
  int degree;
  std::vector<double> offsets;
};

/// `count` results, so that either mode may be the shorter.
SG_DIFFERENTIABLE SG_WITH(jacobian) inline sg::WithAux<std::vector<double>, int> lines(const Line& line,
                                                                                       std::span<const double> at,
                                                                                       int count) {
  std::vector<double> values;
  for (int k = 0; k < count; ++k) values.push_back(line.slope * at[k % 2] * at[2] + k * line.offsets[1]);
  return {values, count};
}

SG_DIFFERENTIABLE
SG_WITH(jacobian) inline sg::Sharded<std::array<double, 2>> circles(double radius, const sg::Sharded<double>& angles) {
  return sg::map(angles, [&](double angle) { return std::array{radius * std::cos(angle), radius * std::sin(angle)}; });
}

SG_DIFFERENTIABLE SG_WITH(hessian) inline double powers(const std::vector<double>& w, double scale, std::size_t n) {
  return sg::map_reduce(sg::range(n),
                        [&](std::size_t i) { return scale * static_cast<double>(i) * w[0] * w[1] * w[1]; });
}

} // namespace dense
