// One sum, whose terms are reached in several ways.
#pragma once

#include "potentials.h"

#include <shardgrad/shardgrad.h>

#include <functional>

using Distances = shardgrad::Sharded<double>;
using Signature = double(double, double, double);

struct Well {
  virtual ~Well() = default;
  virtual double energy(double r) const { return r; }
};

struct MorseWell : Well {
  double depth, width;
  MorseWell(double depth, double width) : depth(depth), width(width) {}
  double energy(double r) const override { return morse(r, depth, width); }
};

SG_DIFFERENTIABLE inline double direct(double depth, double width, SG_CONST const Distances& rs) {
  return shardgrad::map_reduce(rs, [&](double r) { return morse(r, depth, width); });
}

SG_DIFFERENTIABLE inline double by_argument(double depth, double width, SG_CONST const Distances& rs,
                                            const std::shared_ptr<const Potential>& potential) {
  return shardgrad::map_reduce(rs, [&](double r) { return potential->energy(r, depth, width); });
}

SG_DIFFERENTIABLE inline double by_local(double depth, double width, SG_CONST const Distances& rs) {
  const std::unique_ptr<Well> well = depth > 0 ? std::make_unique<MorseWell>(depth, width) : std::make_unique<Well>();
  return shardgrad::map_reduce(rs, [&](double r) { return well->energy(r); });
}

SG_DIFFERENTIABLE inline double by_pointer(double depth, double width, SG_CONST const Distances& rs,
                                           Signature* potential) {
  return shardgrad::map_reduce(rs, [&](double r) { return potential(r, depth, width); });
}

SG_DIFFERENTIABLE inline double by_closure(double depth, double width, SG_CONST const Distances& rs) {
  const std::function<double(double)> potential = [=](double r) { return morse(r, depth, width); };
  return shardgrad::map_reduce(rs, [&](double r) { return potential(r); });
}
