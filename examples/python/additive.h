#pragma once

#include <shardgrad/shardgrad.h>

#include <algorithm>
#include <stdexcept>

namespace sg = shardgrad;

constexpr std::size_t knots = 17;

/// For each row, the sum over its features of that feature's curve. A curve joins 17 even knots from -3 to 3.
SG_DIFFERENTIABLE inline sg::Sharded<double> scores(std::span<const std::array<double, knots>> curves,
                                                    SG_CONST const sg::Rows<double>& X) {
  if (curves.size() != X.cols()) throw std::invalid_argument("there must be a curve for each column of X");
  return sg::map(X, [&](std::span<const double> x) {
    double score = 0;
    for (std::size_t j = 0; j < x.size(); ++j) {
      const double position = (std::clamp(x[j], -3.0, 3.0) + 3) / 6 * (knots - 1);
      const std::size_t left = std::min(static_cast<std::size_t>(position), knots - 2);
      const double beyond = position - static_cast<double>(left);
      score += (1 - beyond) * curves[j][left] + beyond * curves[j][left + 1];
    }
    return score;
  });
}
