#pragma once

#include "core.h"
#include "parts.h"

#include <shardgrad/shardgrad.h>

// Each input takes a path of its own through the other files.
SG_DIFFERENTIABLE inline double total(const std::array<double, 9>& x, SG_CONST const Shape& shape) {
  Filter filter(x[0]);
  filter.add(4);
  filter.add(8);
  return filter.level() + shape_with_corners(3).area(x[1]) + shape.area(x[2]) + polynomial(x[3]) + scaled(x[4]) +
         legacy_cube(x[5]) + amplified(x[6]) + weighted(x[7]) + shifted_square(x[8]);
}
