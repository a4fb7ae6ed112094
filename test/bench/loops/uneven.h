// Autoregressive filters over 2,000 series of 20 values, and a few of 300,000.
#pragma once

#include "../draws.h"

namespace uneven {

using Vector = std::vector<double>;

struct Data {
  sg::Sharded<Vector> series;
};

SG_DIFFERENTIABLE inline double objective(const Vector& p, SG_CONST const Data& data) {
  return sg::map_reduce(data.series, [&](const Vector& returns) {
    double variance = 1, total = 0;
    for (const double value : returns) {
      total += std::log(variance) + value * value / variance;
      variance = p[0] + p[1] * value * value + p[2] * variance;
    }
    return total;
  });
}

inline Data make_data(int scale) {
  return {sg::map(sg::range(2000UL * scale), [](std::size_t i) {
    return uniform_vector(static_cast<int>(i), i % 411 == 7 ? 300'000 : 20, -1, 1);
  })};
}
inline Vector make_theta(const Data& /*data*/) { return {0.05, 0.1, 0.8}; }

} // namespace uneven
