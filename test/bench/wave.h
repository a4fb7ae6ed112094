// One shot of a 2-D wave solver, 200 by 200 cells for 600 steps, whose time loop is checkpointed.
#pragma once

#include "draws.h"

namespace wave {

struct Parameters {
  std::vector<double> speed_squared;
};

struct Data {
  std::size_t side;
  int steps;
};

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const Parameters& p, SG_CONST const Data& data) {
  const std::size_t n = data.side;
  const int steps = data.steps;
  std::vector<double> before(n * n), now(n * n);
  double energy = 0;
  SG_CHECKPOINT()
  for (int step = 0; step < steps; ++step) {
    for (std::size_t row = 1; row + 1 < n; ++row)
      for (std::size_t i = row * n + 1; i + 1 < (row + 1) * n; ++i)
        before[i] = 2 * now[i] - before[i] +
                    p.speed_squared[i] * (now[i - 1] + now[i + 1] + now[i - n] + now[i + n] - 4 * now[i]);
    before[n * (n + 1) / 2] += std::sin(0.2 * step);
    before.swap(now);
    energy += now[n * n / 3] * now[n * n / 3];
  }
  return energy;
}

inline Data make_data(int scale) { return {200, 600 * scale}; }

inline Parameters make_theta(const Data& data) { return {uniform_vector(1, data.side * data.side, 0.2, 0.21)}; }

} // namespace wave
