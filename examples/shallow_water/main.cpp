#include "model.sg.h"
#include "program.h"

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <stdexcept>

namespace {

constexpr double drag = 0.05;

/// A round shoal in the wave's way.
std::vector<double> shoal(const flow::Grid& grid, double height) {
  std::vector<double> bed(grid.cells());
  for (int i = 1; i <= grid.rows; ++i)
    for (int j = 0; j < grid.columns; ++j) {
      const double x = 1.0 * j / grid.columns - 0.6, y = 1.0 * (grid.first_row + i) / grid.columns - 0.45;
      bed[grid.at(i, j)] = height * std::exp(-60 * (x * x + y * y));
    }
  return bed;
}

void run(const Arguments& arguments) {
  const auto side = static_cast<int>(arguments.count("side", std::max(3, shardgrad::ranks())));
  const auto steps = static_cast<int>(arguments.count("steps"));
  if (side > 30'000) throw std::invalid_argument("--side is at most 30000");
  const flow::Grid grid = flow::split_square(side, MPI_COMM_WORLD);
  constexpr double height = 0.4, nudge = 1e-5;
  const std::vector<double> bed = shoal(grid, height);

  Stopwatch plain, gradient;
  energy_gradient g;
  while (gradient.calls() < arguments.count("runs")) {
    plain.time([&] { return energy(bed, drag, grid, steps); });
    g = gradient.time([&] { return energy_grad(bed, drag, grid, steps); });
  }

  double by_height = shardgrad::dot(g.d_bed, shoal(grid, 1));
  MPI_Allreduce(MPI_IN_PLACE, &by_height, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  const auto difference = [&](double higher, double rougher) {
    const double above = energy(shoal(grid, height + higher), drag + rougher, grid, steps);
    return (above - energy(shoal(grid, height - higher), drag - rougher, grid, steps)) / (2 * nudge);
  };
  say("energy %.8g, on %s\n", g.value, ranks_in_words().c_str());
  say("slope by height: %.8g, and by differences %.8g\n", by_height, difference(nudge, 0));
  say("slope by drag: %.8g, and by differences %.8g\n", g.d_drag, difference(0, nudge));
  say("plain %.1f ms, gradient %.1f ms, ratio %.2f\n", plain.median_milliseconds(), gradient.median_milliseconds(),
      gradient.median_milliseconds() / plain.median_milliseconds());
}

} // namespace

int main(int argc, char** argv) {
  return run_program({"shallow_water",
                      "",
                      {{"side", "384", "cells along each side"},
                       {"steps", "100", "time steps"},
                       {"runs", "7", "timed calls of each function"}},
                      run},
                     argc, argv);
}
