// Losses with a gradient within them. `sg::grad` picks its method by the function, so each has another shape.
#pragma once

#include <shardgrad/shardgrad.h>

#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace sg = shardgrad;

namespace nested {

using Reals = std::vector<double>;

inline Reals positions(double shift, const Reals& p) {
  Reals at(5);
  for (std::size_t i = 0; i < at.size(); ++i) at[i] = std::sin(shift + 1.3 * static_cast<double>(i)) + 0.1 * p[0];
  return at;
}

inline double weighted(const Reals& slopes) {
  double total = 0;
  for (std::size_t i = 0; i < slopes.size(); ++i) total += std::sin(slopes[i] + static_cast<double>(i));
  return total;
}

/// A triangle of loops, with a branch and a vector of its own.
inline double pairs(std::span<const double> at, const Reals& p) {
  double total = 0;
  for (std::size_t i = 0; i < at.size(); ++i)
    for (std::size_t j = 0; j < i; ++j) {
      const double distance = at[i] - at[j];
      if (distance * distance > 2) continue;
      Reals hidden(p.size());
      for (std::size_t k = 0; k < p.size(); ++k) hidden[k] = std::tanh(p[k] * distance + 0.3);
      total += hidden[0] * hidden[1] + std::exp(hidden[2]);
    }
  return total;
}

/// A loop whose length only the run can tell, and that overwrites its state.
inline double settled(const Reals& at, const Reals& p) {
  Reals state = at;
  for (double step = 1; step > 0.1 + 0.01 * p[0];) {
    for (std::size_t i = 0; i + 1 < state.size(); ++i) state[i] += step * p[1] * std::sin(state[i] * state[i + 1]);
    step *= 0.5;
  }
  return state[0] * state[2];
}

inline double summed(const Reals& at, const Reals& p) {
  const auto spread = sg::map(sg::range(11), [&](std::size_t i) { return at[i % 5] * p[i % 3]; });
  return std::log(
      sg::map_reduce(sg::zip(spread, sg::roll(spread, 1)), [](double a, double b) { return std::exp(a * b); }));
}

/// The gradient of a function of a gradient.
inline double of_slopes(const Reals& at, const Reals& p) { return weighted(sg::grad<settled>(at, p)); }

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double in_bodies(const Reals& p) {
  return sg::map_reduce(sg::range(37), [&](std::size_t k) {
    return weighted(sg::grad<pairs>(positions(0.1 * static_cast<double>(k), p), p));
  });
}
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double around_sums(const Reals& p) {
  return weighted(sg::grad<summed>(positions(0, p), p));
}
SG_DIFFERENTIABLE SG_WITH(jvp) inline double twice(const Reals& p) {
  return weighted(sg::grad<of_slopes>(positions(0, p), p));
}

struct Layer {
  Reals inputs;
  std::array<double, 3> gains;
};
inline double layered(const Layer& given, const Reals& p) {
  Layer layer = given;
  layer.gains[0] *= 2;
  double total = 0;
  for (std::size_t i = 0; i < layer.inputs.size(); ++i) total += std::sin(layer.inputs[i] * layer.gains[i % 3] * p[1]);
  return total;
}
SG_DIFFERENTIABLE inline double of_copies(const Reals& p) {
  const Reals terms = sg::pmap(2, [&](std::size_t k) {
    const Layer slopes = sg::grad<layered>({positions(static_cast<double>(k), p), {p[0], p[1], p[2]}}, p);
    return weighted(slopes.inputs) * slopes.gains[2] + slopes.gains[1];
  });
  return terms[0] * terms[1];
}

/// Recursion takes forward sweeps, whose loop reads the size of the very vector that is then moved to the caller.
inline double power(double x, int n) { return n == 0 ? 1 : x * power(x, n - 1); }
inline double monomial(const Reals& y) { return power(y[0], 3) * y[1]; }
SG_DIFFERENTIABLE inline Reals slopes(const Reals& y) { return sg::grad<monomial>(y); }

struct Phase {
  std::array<double, 2> at;
  float speed;
  int count;
};
inline double energy(const Phase& x, double mass) { return mass * x.speed * x.speed / 2 + x.count * x.at[0] * x.at[1]; }

// d/dx (x * d/dy (x + y)) is 1, and 2 if the levels are confused.
inline double plus(double y, double x) { return x + y; }
inline double scaled(double x) { return x * sg::grad<plus>(1, x); }
inline double cube(double y, double x) { return x * y * y * y; }

SG_DIFFERENTIABLE inline double by_hand(double x) {
  const Phase d = sg::grad<energy>({{x, 2 * x}, 3, 4}, x);
  return sg::grad<scaled>(x) + sg::grad<cube>(x, x) + d.at[0] * d.at[1] + d.speed;
}

} // namespace nested
