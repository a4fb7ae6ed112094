// peers.py has the first two in JAX.
#pragma once

#include <shardgrad/shardgrad.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace sg = shardgrad;

namespace higher {

using Reals = std::vector<double>;
using Row = std::span<const double>;

constexpr std::size_t atoms = 12, hidden = 16;
using Positions = std::array<double, 3 * atoms>;

/// Each pair's distance goes through a network with one hidden layer.
inline double energy(const Positions& at, const Reals& w) {
  double total = 0;
  for (std::size_t i = 0; i < atoms; ++i)
    for (std::size_t j = 0; j < i; ++j) {
      double square = 0;
      for (std::size_t k = 0; k < 3; ++k) square += (at[3 * i + k] - at[3 * j + k]) * (at[3 * i + k] - at[3 * j + k]);
      const double distance = std::sqrt(square);
      for (std::size_t h = 0; h < hidden; ++h) total += w[2 * hidden + h] * std::tanh(w[h] * distance + w[hidden + h]);
    }
  return total;
}

SG_DIFFERENTIABLE inline double force_error(const Reals& w, SG_CONST const sg::Rows<double>& positions,
                                            SG_CONST const sg::Rows<double>& forces) {
  return sg::map_reduce(sg::zip(positions, forces), [&](Row given, Row force) {
    Positions at;
    for (std::size_t k = 0; k < at.size(); ++k) at[k] = given[k];
    const Positions slopes = sg::grad<energy>(at, w);
    double total = 0;
    for (std::size_t k = 0; k < at.size(); ++k) total += (slopes[k] + force[k]) * (slopes[k] + force[k]);
    return total;
  });
}

constexpr std::size_t side = 256, cells = side * side;

/// Diffusion with absorption, on a grid that is zero beyond its edges.
inline void apply(const Reals& absorption, const Reals& u, Reals& out) {
  for (std::size_t i = 0; i < cells; ++i) out[i] = (4 + absorption[i]) * u[i];
  for (std::size_t i = side; i < cells; ++i) out[i] -= u[i - side];
  for (std::size_t i = side; i < cells; ++i) out[i - side] -= u[i];
  for (std::size_t row = 0; row < cells; row += side) {
    for (std::size_t i = 1; i < side; ++i) out[row + i] -= u[row + i - 1];
    for (std::size_t i = 1; i < side; ++i) out[row + i - 1] -= u[row + i];
  }
}

inline double inner(const Reals& a, const Reals& b) {
  double total = 0;
  for (std::size_t i = 0; i < cells; ++i) total += a[i] * b[i];
  return total;
}

SG_DIFFERENTIABLE inline double steady_state(const Reals& absorption, SG_CONST const Reals& source) {
  Reals x(cells), r = source, direction = source, image(cells);
  const double goal = 1e-22 * inner(r, r);
  for (double square = inner(r, r); square > goal;) {
    apply(absorption, direction, image);
    const double step = square / inner(direction, image);
    for (std::size_t i = 0; i < cells; ++i) x[i] += step * direction[i], r[i] -= step * image[i];
    const double next = inner(r, r), ratio = next / square;
    for (std::size_t i = 0; i < cells; ++i) direction[i] = r[i] + ratio * direction[i];
    square = next;
  }
  const Reals u = sg::implicit(x, [&](const Reals& v) {
    Reals residual(cells);
    apply(absorption, v, residual);
    for (std::size_t i = 0; i < cells; ++i) residual[i] -= source[i];
    return residual;
  });
  return inner(u, u);
}

/// Fourteen species in a ring, with two rates each. It gives their amounts at 20 times.
SG_DIFFERENTIABLE SG_WITH(jacobian) inline Reals kinetics(const Reals& rates) {
  const std::size_t species = rates.size() / 2;
  Reals amounts(species, 1), flows(species), history;
  for (int step = 0; step < 2000; ++step) {
    for (std::size_t i = 0; i < species; ++i) flows[i] = rates[2 * i] * amounts[i] / (rates[2 * i + 1] + amounts[i]);
    for (std::size_t i = 0; i < species; ++i) amounts[i] += 0.001 * (flows[i == 0 ? species - 1 : i - 1] - flows[i]);
    if (step % 100 == 99) history.insert(history.end(), amounts.begin(), amounts.end());
  }
  return history;
}

inline double row_loss(const Reals& w, Row x) {
  double z = 0;
  for (std::size_t j = 0; j < x.size(); ++j) z += w[j] * x[j];
  return std::log1p(std::exp(-z));
}

SG_DIFFERENTIABLE SG_WITH(hessian) inline double logistic(const Reals& w, SG_CONST const sg::Rows<double>& X) {
  return sg::map_reduce(X, [&](Row x) { return row_loss(w, x); });
}

SG_DIFFERENTIABLE SG_WITH(jacobian) inline sg::Sharded<double> losses(const Reals& w,
                                                                      SG_CONST const sg::Rows<double>& X) {
  return sg::map(X, [&](Row x) { return row_loss(w, x); });
}

inline sg::Rows<double> row_gradients(const Reals& w, const sg::Rows<double>& X) {
  return sg::map_rows(X, w.size(),
                      [&](std::span<double> out, Row x) { std::ranges::copy(sg::grad<row_loss>(w, x), out.begin()); });
}

} // namespace higher
