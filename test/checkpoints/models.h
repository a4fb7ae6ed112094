// Checkpointed loops and forward-mode rules. A budget of 0 asks for the default.
#pragma once

#include "steps.h"

SG_DIFFERENTIABLE SG_WITH(hvp) inline double swapping(const Vector& x, int steps, int budget) {
  Vector u = x, next(x.size()), forcing = x;
  double cost = 0;
  SG_CHECKPOINT(budget)
  for (int step = 0; step < steps; ++step) {
    for (std::size_t i = 0; i < u.size(); ++i) next[i] = u[i] + 0.1 * std::sin(u[(i + 1) % u.size()] * forcing[i]);
    u.swap(next);
    cost += 0.01 * u[0] * u[1];
  }
  for (double& value : forcing) value *= cost;
  return weighted(u) * weighted(forcing);
}

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double reallocating(const Vector& x, int steps, int budget) {
  Vector u = x;
  double time = 0;
  SG_CHECKPOINT(budget)
  while (time < steps - 0.5) {
    u = diffused(u, x[0]);
    time += 1;
  }
  return weighted(u);
}

SG_DIFFERENTIABLE inline double nested(const Vector& x, int steps, int budget) {
  return sg::map_reduce(sg::range(4), [&](std::size_t element) {
    Vector u = x;
    SG_CHECKPOINT(budget)
    for (int outer = 0; outer < steps; ++outer) {
      const double rate = 0.3 * u[element % 3];
      SG_CHECKPOINT(2)
      for (int inner = 0; inner < outer % 5; ++inner) u = diffused(u, rate);
    }
    return weighted(u);
  });
}

SG_DIFFERENTIABLE SG_WITH(hvp) inline double around_collectives(const Vector& x, int steps, int budget) {
  Vector u = x;
  SG_CHECKPOINT(budget)
  for (int step = 0; step < steps; ++step) {
    const double mean = sg::map_reduce(sg::range(u.size()), [&](std::size_t i) { return u[i] * x[0] / 3; });
    u = sg::gather(sg::map(sg::range(u.size()), [&](std::size_t i) { return u[i] + 0.1 * std::cos(mean - u[i]); }));
  }
  return weighted(u);
}

enum class Waste { values, an_array, vectors, shards, in_a_body };

/// Loops that should have been checkpointed, each followed by a collective.
SG_DIFFERENTIABLE inline double wasteful(double x, int steps, Waste waste) {
  const auto iterate = [&](double y) {
    for (double time = 0; time < steps; time += 1) y = std::sin(std::cos(y) * std::sin(y + x));
    return y;
  };
  double y = x;
  if (waste == Waste::values) y = iterate(x);
  for (int step = 0; step < (waste == Waste::an_array ? steps : 0); ++step) y = std::sin(x * y);
  if (waste == Waste::in_a_body)
    y = sg::map_reduce(sg::range(sg::ranks()),
                       [&](std::size_t i) { return std::cmp_equal(i + 1, sg::ranks()) ? iterate(x) : x; });
  for (int step = 0; step < steps && waste == Waste::vectors; ++step) {
    Vector u(10'000 + step % 2, y);
    u[step % 7] *= x;
    y = u[step % 5];
  }
  auto u = sg::map(sg::range(waste == Waste::shards ? 30'000 : 3), [&](std::size_t) { return y; });
  for (int step = 0; step < steps && waste == Waste::shards; ++step)
    u = sg::map(u, [&](double each) { return x * each; });
  return sg::sum(u);
}

double squared_norm(std::span<const double> v, double scale);

SG_PULLBACK_OF(squared_norm)
inline void squared_norm_pullback(std::span<const double> v, double scale, const double& d, Vector& d_v,
                                  double& d_scale) {
  for (std::size_t i = 0; i < v.size(); ++i) {
    d_v[i] += d * 2 * scale * v[i];
    d_scale += d * v[i] * v[i];
  }
}

SG_PUSHFORWARD_OF(squared_norm)
inline double squared_norm_pushforward(std::span<const double> v, double scale, const std::span<const double>& d_v,
                                       const double& d_scale) {
  double total = 0;
  for (std::size_t i = 0; i < v.size(); ++i) total += 2 * scale * v[i] * d_v[i] + d_scale * v[i] * v[i];
  return total;
}

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double with_rules(const Vector& x) { return squared_norm(x, x[0]); }

inline double rounded(double x) { return std::round(x); }
SG_PUSHFORWARD_OF(rounded) inline double straight_through(double /*x*/, const double& d_x) { return d_x; }

SG_DIFFERENTIABLE SG_WITH(jvp) inline sg::Sharded<double> scaled(const sg::Sharded<double>& xs, double factor) {
  return sg::map(xs, [&](double x) { return rounded(factor) * x * x; });
}
