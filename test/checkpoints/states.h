// Checkpointed loops with every kind of state and of effect. Each takes a point, a number of steps and a budget.
#pragma once

#include "steps.h"

#include <cstdio>
#include <iomanip>
#include <random>
#include <sstream>

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double sharded_state(const Vector& x, int steps, int budget) {
  const auto forcing = sg::shard(x);
  auto u = sg::map(forcing, [](double f) { return 0.5 * f; }), before = u;
  SG_CHECKPOINT(budget)
  for (int step = 0; step < steps; ++step) {
    auto next = sg::map(sg::zip(u, before, forcing),
                        [&](double now, double old, double f) { return now + 0.1 * std::sin(x[0] * old - f * now); });
    before = u;
    u = step % 3 == 0 ? sg::reshard(next, sg::detail::layout_on_rank(x.size(), 0)) : next;
  }
  return sg::map_reduce(sg::zip(u, before), [](double a, double b) { return std::sin(a) * b; });
}

struct Samples {
  sg::Sharded<double> values;
  Vector weights;
};

SG_DIFFERENTIABLE inline double descent(const Vector& x, int steps, int budget, SG_CONST const sg::Sharded<double>& ys,
                                        SG_CONST const Samples& samples) {
  Vector w = x;
  SG_CHECKPOINT(budget)
  for (int step = 0; step < steps; ++step) {
    const double slope = sg::map_reduce(sg::zip(sg::batch(ys, step % 2, 2), sg::batch(samples.values, step % 2, 2)),
                                        [&](double y, double v) { return std::tanh(w[0] * v - y); });
    const double pull = sg::pmap_reduce(3, [&](std::size_t task) { return samples.weights[task] * w[task]; });
    w = diffused(w, 0.1 * slope + 0.1 * pull);
  }
  return weighted(w);
}

struct Fields {
  Vector u;
  std::vector<Vector> levels;
};

SG_DIFFERENTIABLE inline Vector vectors_within_objects(const Vector& x, int steps, int budget) {
  Fields fields{x, {x, x}};
  SG_CHECKPOINT(budget)
  for (int step = 0; step < steps; ++step) {
    fields.levels[step % 2] = diffused(fields.levels[1 - step % 2], fields.u[0]);
    fields.u.swap(fields.levels[step % 2]);
  }
  return std::move(fields.u);
}

inline Vector relaxed(const Vector& u, double rate) { return diffused(u, rate); }

SG_PULLBACK_OF(relaxed)
inline void relaxed_pullback(const Vector& u, double rate, const Vector& d, Vector& d_u, double& d_rate) {
  for (std::size_t i = 0; i < u.size(); ++i) {
    const std::size_t next = (i + 1) % u.size();
    const double inner = d[i] * 0.1 * std::cos(rate * u[next] - u[i]);
    d_u[i] += d[i] - inner;
    d_u[next] += inner * rate;
    d_rate += inner * u[next];
  }
}

inline double halved_often(double x, int times) {
  return times == 0 ? x : std::sin(halved_often(x * x / 2, times - 1));
}

SG_DIFFERENTIABLE inline double with_calls(const Vector& x, int steps, int budget) {
  Vector u = x;
  u[0] = halved_often(x[1], 2) * std::exp(x[2]);
  SG_CHECKPOINT(budget)
  for (int step = 0; step < steps; ++step) u = relaxed(u, x[0] + halved_often(u[1], step % 3));
  return weighted(u);
}

/// What the loops below have done to the world.
inline struct World {
  int steps = 0;
  std::ostringstream log;
  std::mt19937 engine;
  Vector gains;
} world;

/// Defined where the tool cannot see them. The first draws from the world's engine, and the second counts its calls.
double next_kick();
void visit(std::size_t element);

SG_DIFFERENTIABLE SG_WITH(hvp) inline double with_effects(const Vector& x, int steps, int budget,
                                                          SG_CONST const sg::Sharded<double>& ys) {
  Vector u = x;
  std::mt19937 engine(7);
  std::normal_distribution<double> normal;
  std::string trail;
  SG_CHECKPOINT(budget)
  for (int step = 0; step < steps; ++step) {
    ++world.steps;
    if (step % 4 == 0) world.log << "step " << std::setw(3) << step << ' ' << std::to_string(step) << '\n';
    trail = trail.size() < 3 ? trail + 'x' : "";
    const double mean = sg::map_reduce(ys, [&](double y) { return visit(0), std::sin(y * u[0] * world.gains[1]); });
    u = diffused(u, 0.1 * (mean + next_kick() + static_cast<double>(trail.size())));
    for (std::size_t i = 0; i < u.size(); ++i) u[i] *= world.gains[i] + 0.01 * normal(engine);
  }
  return weighted(u) * (1 + 0.1 * normal(engine));
}

/// Its tasks keep tapes, and the vector that they capture changes before the reverse pass.
SG_DIFFERENTIABLE inline double within_tasks(const Vector& x, int steps, int budget) {
  Vector rates = x;
  const Vector ends = sg::pmap(2, [&](std::size_t task) {
    Vector u(x.size(), 0.1 * static_cast<double>(task));
    SG_CHECKPOINT(budget)
    for (int step = 0; step < steps; ++step) u = diffused(u, 0.1), u[0] += 0.1 * std::sin(u[1] + rates[step % 3]);
    return weighted(u);
  });
  for (double& rate : rates) rate *= ends[0];
  return weighted(rates) * ends[1];
}

/// Its loops work on their bodies' results, which no checkpoint can hold.
SG_DIFFERENTIABLE inline double in_results(const Vector& x, int steps, int budget) {
  const auto pairs = sg::map(sg::shard(x), [&](double rate) {
    std::array<double, 2> u{};
    SG_CHECKPOINT(budget)
    for (int step = 0; step < steps; ++step) u[0] = std::sin(u[1] + rate), u[1] = std::sin(u[0] + rate);
    return u;
  });
  const auto rows = sg::map_rows(pairs, 2, [&](std::span<double> out, const std::array<double, 2>& u) {
    SG_CHECKPOINT(budget)
    for (int step = 0; step < steps; ++step) out[step % 2] = std::sin(out[0] + out[1] + u[step % 2]);
  });
  const auto total = sg::map_reduce(rows, [&](std::span<const double> row) {
    std::array<double, 2> factors{1 + row[0], 1 + row[1]};
    double product = 1;
    SG_CHECKPOINT(budget)
    for (int step = 0; step < steps; ++step) product = std::sin(product * factors[step % 2]);
    factors[0] = product;
    return factors;
  });
  return total[0] * total[1];
}

/// A wave on a line, whose two levels may be one array. Its adjoint is split so that it vectorises.
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double stencil(const Vector& x, int steps, int budget, bool in_place) {
  const std::size_t n = x.size();
  Vector first = x, second = x;
  double *now = first.data(), *other = in_place ? now : second.data();
  const double rate = 0.1 * x[0];
  SG_CHECKPOINT(budget)
  for (int step = 0; step < steps; ++step) {
    for (std::size_t i = 2; i + 1 < n; ++i)
      other[i] =
          0.5 * (now[i] + other[i]) + rate * x[i] * (now[i - 1] + now[i + 1] - now[i - 2]) + 0.01 * now[0] * x[1];
    std::swap(now, other);
  }
  return weighted(first) + weighted(second);
}
