#pragma once

#include <shardgrad/shardgrad.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace sg = shardgrad;

using Vector = std::vector<double>;
/// A square matrix for each branch.
using Layer = std::array<Vector, 4>;

/// Where x' = activation(matrix x) takes x in one unit of time, by Euler's method. The steps depend on each other, so
/// the only work that can run beside a branch is another branch.
template <class Activation>
void flow(std::span<const double> from, std::span<double> to, std::span<const double> matrix, int steps,
          Activation activation) {
  const std::size_t width = from.size();
  Vector x(width), drive(width);
  std::copy(from.begin(), from.end(), x.begin());
  for (int step = 0; step < steps; ++step) {
    for (std::size_t i = 0; i < width; ++i) {
      double total = 0;
      for (std::size_t j = 0; j < width; ++j) total += matrix[i * width + j] * x[j];
      drive[i] = total;
    }
    for (std::size_t i = 0; i < width; ++i) x[i] += activation(drive[i]) / steps;
  }
  std::copy(x.begin(), x.end(), to.begin());
}

/// The same for several points, one after another in `points`. Within a branch, this is what a GPU can run.
template <class Activation>
Vector flow_all(std::span<const double> points, std::size_t width, std::span<const double> matrix, int steps,
                Activation activation) {
  return sg::gather(sg::make_rows<double>(points.size() / width, width, [&](std::size_t i, std::span<double> row) {
    flow(points.subspan(i * width, width), row, matrix, steps, activation);
  }));
}

/// Half the mean squared distance from the last layer's output to the target.
SG_DIFFERENTIABLE inline double loss(const std::vector<Layer>& layers, SG_CONST const Vector& input,
                                     SG_CONST const Vector& target, std::size_t width, int steps) {
  Vector x = input;
  for (const Layer& layer : layers) {
    // Branches are dealt out in turn, so the two that cost most come first.
    const auto [a, b, c, d] =
        sg::parallel([&] { return flow_all(x, width, layer[0], steps, [](double z) { return std::sin(z); }); },
                     [&] { return flow_all(x, width, layer[1], steps, [](double z) { return z * std::exp(-z * z); }); },
                     [&] { return flow_all(x, width, layer[2], steps, [](double z) { return std::tanh(z); }); },
                     [&] { return flow_all(x, width, layer[3], steps, [](double z) { return std::atan(z); }); });
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = (a[i] + b[i] + c[i] + d[i]) / 4;
  }
  double squares = 0;
  for (std::size_t i = 0; i < x.size(); ++i) squares += (x[i] - target[i]) * (x[i] - target[i]);
  return 0.5 * squares / static_cast<double>(x.size());
}
