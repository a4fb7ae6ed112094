#pragma once

#include "noisy.h"

namespace lookup {

SG_DIFFERENTIABLE inline double loss(const sg::Rows<double>& rows, SG_CONST const sg::Sharded<double>& targets) {
  return sg::map_reduce(sg::zip(rows, targets), [](Row row, double target) {
    double residual = -target;
    for (const double value : row) residual += value;
    return residual * residual;
  });
}

} // namespace lookup
