// Distributed entry points. This heading is no function's docstring.

#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <stdexcept>

namespace sg = shardgrad;

// The summed logistic loss.
// It has "quotes", a \n backslash, ??/ and """ in its comment: é.
SG_DIFFERENTIABLE SG_WITH(jvp, hessian) inline double loss(const std::vector<double>& w, double b,
                                                           SG_CONST const sg::Rows<double>& X,
                                                           SG_CONST const sg::Sharded<double>& y) {
  if (w.size() != X.cols()) throw std::invalid_argument("w does not fit X");
  return sg::map_reduce(sg::zip(X, y), [&](std::span<const double> x, double label) {
    if (label == 0) throw std::out_of_range("a label is zero");
    double z = b;
    for (std::size_t j = 0; j < x.size(); ++j) z += w[j] * x[j];
    return std::log1p(std::exp(-label * z));
  });
}

SG_DIFFERENTIABLE inline double own_parts(double x, SG_CONST SG_LOCAL const std::vector<double>& mine) {
  return sg::map_reduce(sg::from_local(mine), [&](double value) { return x * value; });
}

SG_DIFFERENTIABLE SG_WITH(jacobian) inline sg::Sharded<double> waves(double rate, const sg::Sharded<double>& phases,
                                                                     SG_CONST const sg::Sharded<double>& times) {
  return sg::map(sg::zip(phases, times), [&](double phase, double time) { return std::sin(rate * time + phase); });
}

struct Point {
  double x, weight;
};

SG_DIFFERENTIABLE inline double moments(const sg::Rows<float>& cells, const sg::Sharded<Point>& points) {
  return sg::map_reduce(sg::zip(cells, points), [](std::span<const float> row, const Point& point) {
    return point.weight * point.x * row[0] * row[1];
  });
}

// Defined out of the tool's sight.
using Pairs = sg::Sharded<std::array<int, 2>>;
std::array<std::size_t, 3> addresses_of(std::span<const double> span, const Pairs& pairs, const sg::Rows<double>& rows);
void wait_until_set(std::span<const int> flag);

SG_DIFFERENTIABLE inline sg::WithAux<double, std::array<std::size_t, 3>>
addresses(double x, SG_CONST std::span<const double> span, const Pairs& pairs, SG_CONST const sg::Rows<double>& rows) {
  return {x, addresses_of(span, pairs, rows)};
}

SG_DIFFERENTIABLE inline double waits(double x, std::span<const int> flag) {
  wait_until_set(flag);
  return x;
}
