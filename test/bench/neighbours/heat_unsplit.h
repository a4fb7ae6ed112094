// The solver of heat.h in plain loops, with the whole plate on each rank.
#pragma once

#include "noisy.h"

namespace heat_unsplit {

struct Parameters {
  std::vector<double> diffusivity;
};

struct Data {
  std::vector<double> start;
  std::size_t cols;
  int steps;
};

SG_DIFFERENTIABLE inline double objective(const Parameters& p, SG_CONST const Data& data) {
  const std::size_t n = data.cols, rows = data.start.size() / n;
  std::vector<double> u = data.start, next(u.size());
  SG_CHECKPOINT()
  for (int step = 0; step < data.steps; ++step) {
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t above = (row + rows - 1) % rows * n, here = row * n, below = (row + 1) % rows * n;
      next[here] = next[here + n - 1] = 0;
      for (std::size_t j = 1; j + 1 < n; ++j)
        next[here + j] = u[here + j] + p.diffusivity[here + j] * (u[above + j] + u[below + j] + u[here + j - 1] +
                                                                  u[here + j + 1] - 4 * u[here + j]);
    }
    u.swap(next);
  }
  double squares = 0;
  for (const double value : u) squares += value * value;
  return squares;
}

inline Data make_data(int scale) { return {sg::gather(noisy_rows(1, 512 * scale, 512)), 512, 100}; }

inline Parameters make_theta(const Data& data) {
  return {sg::gather(noisy_rows(2, data.start.size() / data.cols, data.cols, 0.15, 0.05))};
}

} // namespace heat_unsplit
