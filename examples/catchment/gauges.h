// The records that the simulator is calibrated to.
#pragma once

#include "hydrology/catchment.h"

#include <string>
#include <vector>

struct Day {
  hydrology::Weather weather;
  double flow;
};

/// One catchment's days, in order.
using Gauge = std::vector<Day>;

/// The same on every rank.
std::vector<Gauge> read_gauges(const std::string& path);
/// From catchments at several heights that all have these properties. Each flow is off by about 5%.
std::vector<Gauge> generate_gauges(const hydrology::Properties& properties, std::size_t count, std::size_t days);
