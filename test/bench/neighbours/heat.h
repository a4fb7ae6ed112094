// Heat on a plate of 512 by 512 cells for 100 steps, split by rows. Each cell has its own diffusivity. The plate is
// joined top to bottom, and its sides are cold.
#pragma once

#include "noisy.h"

namespace heat {

struct Parameters {
  sg::Rows<double> diffusivity;
};

struct Data {
  sg::Rows<double> start;
  int steps;
};

SG_DIFFERENTIABLE inline double objective(const Parameters& p, SG_CONST const Data& data) {
  const std::size_t n = data.start.cols();
  sg::Rows<double> u = data.start;
  SG_CHECKPOINT()
  for (int step = 0; step < data.steps; ++step)
    u = sg::map_rows(sg::zip(sg::roll(u, 1), u, sg::roll(u, -1), p.diffusivity), n,
                     [&](std::span<double> next, Row above, Row here, Row below, Row k) {
                       for (std::size_t j = 1; j + 1 < n; ++j)
                         next[j] = here[j] + k[j] * (above[j] + below[j] + here[j - 1] + here[j + 1] - 4 * here[j]);
                     });
  return sg::map_reduce(u, [](Row row) {
    double squares = 0;
    for (const double value : row) squares += value * value;
    return squares;
  });
}

inline Data make_data(int scale) { return {noisy_rows(1, 512 * scale, 512), 100}; }

inline Parameters make_theta(const Data& data) { return {noisy_rows(2, data.start.size(), 512, 0.15, 0.05)}; }

} // namespace heat
