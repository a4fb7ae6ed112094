// Each of 64 elements solves Burgers' equation on 1,000 cells for 500 steps.
#pragma once

#include "../draws.h"

namespace solvers {

using Vector = std::vector<double>;

struct Data {
  std::size_t cases, cells, steps;
};

SG_DIFFERENTIABLE inline double objective(const Vector& p, SG_CONST const Data& data) {
  return sg::map_reduce(sg::range(data.cases), [&](std::size_t which) {
    Vector now(data.cells), next(data.cells);
    for (std::size_t i = 0; i < data.cells; ++i) now[i] = std::cos(0.02 * static_cast<double>(i + 7 * which));
    for (std::size_t step = 0; step < data.steps; ++step) {
      for (std::size_t i = 1; i + 1 < data.cells; ++i)
        next[i] = now[i] - p[0] * now[i] * (now[i + 1] - now[i - 1]) + p[1] * (now[i + 1] - 2 * now[i] + now[i - 1]);
      now.swap(next);
    }
    double energy = 0;
    for (const double speed : now) energy += speed * speed;
    return energy;
  });
}

inline Data make_data(int scale) { return {64UL * scale, 1000, 500}; }
inline Vector make_theta(const Data& /*data*/) { return {0.05, 0.3}; }

} // namespace solvers
