// A second module, whose entry point has the name and parameters of one in the first.
#pragma once

#include <shardgrad/shardgrad.h>

SG_DIFFERENTIABLE inline double power(double a) {
  return shardgrad::map_reduce(shardgrad::range(10), [&](std::size_t i) { return a * static_cast<double>(i); });
}
