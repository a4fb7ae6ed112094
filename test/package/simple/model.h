#pragma once

#include <shardgrad/shardgrad.h>

SG_DIFFERENTIABLE inline double squares(double w, SG_CONST const shardgrad::Sharded<double>& xs) {
  return shardgrad::map_reduce(xs, [&](double x) { return (w - x) * (w - x); });
}
