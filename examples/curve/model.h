#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>

namespace sg = shardgrad;

/// A Gaussian peak on a flat background.
struct Peak {
  double height, centre, width, background;
};

inline double height_at(const Peak& peak, double x) {
  const double distance = (x - peak.centre) / peak.width;
  return peak.background + peak.height * std::exp(-distance * distance / 2);
}

SG_DIFFERENTIABLE SG_WITH(jacobian) inline sg::Sharded<double> residuals(const Peak& peak,
                                                                         SG_CONST const sg::Sharded<double>& x,
                                                                         SG_CONST const sg::Sharded<double>& y) {
  return sg::map(sg::zip(x, y), [&](double at, double seen) { return height_at(peak, at) - seen; });
}
