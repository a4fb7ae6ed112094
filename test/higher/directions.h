// Each takes any number of parameters, so that its directions may fill one pass or several.
#pragma once

#include <shardgrad/shardgrad.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <stdexcept>
#include <vector>

namespace sg = shardgrad;

namespace directions {

using Reals = std::vector<double>;

inline double chain(const Reals& p, std::size_t k, double x) {
  return k == 0 ? x : chain(p, k - 1, std::sin(x * p[k]) + p[0]);
}

/// Branches, a loop that swaps what it carries, growing and swapped vectors, recursion, floats and a product.
inline Reals evolve(const Reals& p, int outputs) {
  const std::size_t n = p.size();
  Reals now(p), next(n), history;
  double a = p[0], b = p[n - 1];
  for (int step = 0; step < 3; ++step) {
    for (std::size_t i = 0; i < n; ++i) next[i] = now[i] > 0 ? std::tanh(now[(i + 1) % n] * a) : now[i] * b / 2;
    std::swap(now, next);
    const double sum = a + b / 2;
    a = b, b = sum;
  }
  for (std::size_t i = 0; i < n; ++i) {
    double row = 0;
    for (std::size_t j = 0; j < n; ++j) row += now[j] * p[(i + j) % n];
    next[i] = row;
  }
  if (!std::isfinite(a)) throw std::domain_error("not finite");
  for (int k = 0; k < outputs; ++k) history.push_back(next[k % n] * k + chain(p, n / 2, now[k % n]) + std::max(a, b));
  return history;
}

SG_DIFFERENTIABLE SG_WITH(jacobian) inline Reals course(const Reals& p, int outputs) { return evolve(p, outputs); }

SG_DIFFERENTIABLE SG_WITH(hessian) inline double ending(const Reals& p) { return evolve(p, 2)[1] * p[1]; }

struct Layer {
  float gain;
  int width;
  std::vector<Reals> rows;
  std::array<float, 2> ends;
};

/// The parameter and the result both have pointers to follow, and reals of both kinds.
SG_DIFFERENTIABLE SG_WITH(jacobian) inline Layer squared(const Layer& layer) {
  Layer result = layer;
  result.gain *= layer.ends[1];
  for (Reals& row : result.rows) row.back() *= row.front() * layer.gain;
  return result;
}

/// Two stages, of which the first feeds the second and is not the result. Its last parameter is a captured value.
SG_DIFFERENTIABLE SG_WITH(hessian) inline double fit(const Reals& p, SG_CONST const sg::Rows<double>& X) {
  const double last = p.back();
  const auto score = [&](std::span<const double> x) {
    double z = 0;
    for (std::size_t j = 0; j < x.size(); ++j) z += p[j] * x[j];
    return z * last;
  };
  const double total = sg::map_reduce(X, [&](std::span<const double> x) { return std::exp(score(x) / 4); });
  return sg::map_reduce(X, [&](std::span<const double> x) { return std::sin(score(x)) * std::log(total); });
}

struct Model {
  SG_CONST Reals grid;
  float offset;
  Reals weights;
};

SG_DIFFERENTIABLE SG_WITH(jacobian) inline sg::Rows<double> pairs(const Model& model, std::size_t n) {
  const Reals& w = model.weights;
  return sg::map_rows(sg::range(n), 2, [&](std::span<double> out, std::size_t i) {
    out[0] = w[i] * w[i + 1], out[1] = model.offset * out[0];
  });
}

SG_DIFFERENTIABLE SG_WITH(jacobian, hessian) inline double product(const Model& model) {
  double product = model.grid[0];
  SG_CHECKPOINT()
  for (const double w : model.weights) product *= w;
  return product;
}

SG_DIFFERENTIABLE SG_WITH(jacobian) inline sg::Sharded<double> scores(const Reals& p,
                                                                      SG_CONST const sg::Rows<double>& X) {
  const double scale = std::exp(p[0]) / 2;
  Reals squares = p;
  for (double& each : squares) each *= each;
  return sg::map(X, [&](std::span<const double> x) {
    double z = 0;
    for (std::size_t j = 0; j < x.size(); ++j) z += p[j] * x[j];
    return x[0] > 0 ? std::sin(z * scale) : z * squares[1];
  });
}

/// Its body must save what it reads.
SG_DIFFERENTIABLE SG_WITH(jacobian) inline sg::Sharded<double> rescaled(Reals p, SG_CONST const sg::Rows<double>& X) {
  auto products = sg::map(X, [&](std::span<const double> x) { return p[0] * p[1] * x[0]; });
  for (double& each : p) each *= 3;
  return products;
}

/// With enough steps it would save too much for many directions.
SG_DIFFERENTIABLE SG_WITH(hessian) inline double decay(const Reals& p, int steps) {
  Reals x(p.size(), 1);
  for (int step = 0; step < steps; ++step)
    for (std::size_t i = 0; i < x.size(); ++i) x[i] -= p[i] * x[i] * x[i] / steps;
  return x[0] * x[1];
}

} // namespace directions
