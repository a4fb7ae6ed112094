#pragma once

#include "water.h"

#include <shardgrad/annotations.h>

/// `bed` is this rank's strip of the bed's height, with room for the halo.
SG_DIFFERENTIABLE inline double energy(SG_LOCAL const std::vector<double>& bed, double drag,
                                       SG_CONST SG_LOCAL const flow::Grid& grid, int steps) {
  std::vector<double> with_halo = bed;
  flow::exchange_halo(grid, with_halo);
  return flow::energy_after(grid, with_halo, drag, steps);
}
