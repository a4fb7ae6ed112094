// The shallow-water equations over an uneven bed, by the Lax-Friedrichs scheme. Gravity and a cell's side are 1.
#pragma once

#include "grid.h"

namespace flow {

struct Water {
  std::vector<double> depth, east, south; // the last two are discharges
};

/// Releases a mound of water over `bed`, whose halo must be filled. Returns the kinetic energy in the eastern half.
double energy_after(const Grid& grid, const std::vector<double>& bed, double drag, int steps);

} // namespace flow
