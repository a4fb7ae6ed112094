#include "water.h"

#include <cmath>
#include <utility>

namespace flow {
namespace {

constexpr double time_step = 0.4;

Water mound(const Grid& grid, const std::vector<double>& bed) {
  const std::vector<double> zeros(grid.cells());
  Water water{zeros, zeros, zeros};
#pragma omp parallel for
  for (int i = 1; i <= grid.rows; ++i)
    for (int j = 0; j < grid.columns; ++j) {
      const double x = 1.0 * j / grid.columns - 0.45, y = 1.0 * (grid.first_row + i) / grid.columns - 0.5;
      water.depth[grid.at(i, j)] = 1 + 0.2 * std::exp(-100 * (x * x + y * y)) - bed[grid.at(i, j)];
    }
  return water;
}

// The first and last columns keep their state.
void advance(const Grid& grid, const std::vector<double>& bed, double drag, const Water& now, Water& next) {
  const double *h = now.depth.data(), *p = now.east.data(), *q = now.south.data();
  const int columns = grid.columns;
#pragma omp parallel for schedule(static)
  for (int i = 1; i <= grid.rows; ++i)
    for (int j = 1; j < columns - 1; ++j) {
      const int k = i * columns + j, w = k - 1, e = k + 1, n = k - columns, s = k + columns;
      const double uw = p[w] / h[w], ue = p[e] / h[e], vn = q[n] / h[n], vs = q[s] / h[s];
      const double tw = h[w] + bed[w], te = h[e] + bed[e], tn = h[n] + bed[n], ts = h[s] + bed[s];
      const double east = p[e] * ue - p[w] * uw + p[s] * vs - p[n] * vn + h[k] * (te - tw);
      const double south = q[e] * ue - q[w] * uw + q[s] * vs - q[n] * vn + h[k] * (ts - tn);
      const double friction = drag * std::sqrt(p[k] * p[k] + q[k] * q[k] + 1e-8) / (h[k] * h[k]);
      next.depth[k] = (tw + te + tn + ts) / 4 - bed[k] - time_step / 2 * (p[e] - p[w] + q[s] - q[n]);
      next.east[k] = (p[w] + p[e] + p[n] + p[s]) / 4 - time_step * (east / 2 + friction * p[k]);
      next.south[k] = (q[w] + q[e] + q[n] + q[s]) / 4 - time_step * (south / 2 + friction * q[k]);
    }
}

double eastern_energy(const Grid& grid, const Water& water) {
  double energy = 0;
#pragma omp parallel for reduction(+ : energy)
  for (int i = 1; i <= grid.rows; ++i)
    for (int k = grid.at(i, grid.columns / 2); k < grid.at(i + 1, 0); ++k)
      energy += (water.east[k] * water.east[k] + water.south[k] * water.south[k]) / (2 * water.depth[k]);
  MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, grid.communicator);
  return energy;
}

} // namespace

double energy_after(const Grid& grid, const std::vector<double>& bed, double drag, int steps) {
  Water now = mound(grid, bed), next = now;
  for (int step = 0; step < steps; ++step) {
    exchange_halo(grid, now.depth);
    exchange_halo(grid, now.east);
    exchange_halo(grid, now.south);
    advance(grid, bed, drag, now, next);
    std::swap(now, next);
  }
  return eastern_energy(grid, now);
}

} // namespace flow
