#pragma once

#include "gauges.h"

#include <shardgrad/shardgrad.h>

#include <cmath>

namespace sg = shardgrad;

/// All the properties are positive, so their logarithms are what is fitted.
inline hydrology::Properties properties_from(const std::vector<double>& logs) {
  return {std::exp(logs[0]), std::exp(logs[1]), std::exp(logs[2]),
          std::exp(logs[3]), std::exp(logs[4]), std::exp(logs[5])};
}

/// The sum of the squared errors in the daily flows. Each gauge is a task.
SG_DIFFERENTIABLE inline double misfit(const std::vector<double>& logs, SG_CONST const std::vector<Gauge>& gauges) {
  return sg::pmap_reduce(gauges.size(), [&](std::size_t g) {
    hydrology::Catchment catchment(properties_from(logs));
    double squares = 0;
    for (const Day& day : gauges[g]) {
      const double error = catchment.step(day.weather) - day.flow;
      squares += error * error;
    }
    return squares;
  });
}
