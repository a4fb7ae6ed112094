// Entry points with tangents, whose arguments nest or are sharded.
#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>

struct Spring {
  std::vector<std::vector<double>> lengths;
  std::pair<double, int> stiffness;
  SG_CONST double rest = 0.5;
};

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double strain(const Spring& spring, const shardgrad::Sharded<double>& loads,
                                                         double scale = 2) {
  const double stretch = spring.lengths[0][1] * spring.lengths[1][0] - spring.rest;
  const double stiffness = spring.stiffness.first * spring.stiffness.second;
  return scale * shardgrad::map_reduce(loads, [&](double load) { return stiffness * std::sin(stretch * load); });
}

SG_DIFFERENTIABLE SG_WITH(jvp) inline shardgrad::Sharded<double> bent(double by, const shardgrad::Sharded<double>& xs) {
  return shardgrad::map(xs, [&](double x) { return std::sin(by * x); });
}
