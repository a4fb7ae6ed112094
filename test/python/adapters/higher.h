// Entry points for the adapters alone.
#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>
#include <string>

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

struct Summary {
  int positive;
  std::vector<double> kept;
  std::string name;
};

SG_DIFFERENTIABLE inline shardgrad::WithAux<double, Summary> counted(const std::vector<double>& x) {
  return {x[0] * x[0] + x[1] * x[1], {(x[0] > 0) + (x[1] > 0), x, "squares"}};
}

SG_DIFFERENTIABLE inline std::vector<double> positives(std::span<const double> x) {
  std::vector<double> kept;
  for (const double each : x)
    if (each > 0) kept.push_back(each);
  return kept;
}

SG_DIFFERENTIABLE inline double log_scale(double scale) {
  if (scale <= 0) throw std::domain_error("the scale must be positive");
  if (scale == 100) throw std::runtime_error("a fault");
  return std::log(scale);
}

SG_DIFFERENTIABLE inline double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

SG_DIFFERENTIABLE inline std::array<double, 2> polar(double radius, double angle) {
  return {radius * std::cos(angle), radius * std::sin(angle)};
}

SG_DIFFERENTIABLE SG_WITH(hvp) inline double by_name(const std::map<std::string, double>& p) {
  return p.at("a") * p.at("b") * p.at("b");
}
