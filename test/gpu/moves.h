// Models whose elements move between their stages. Each has a twin in serial_moves.h.
#pragma once

#include <shardgrad/shardgrad.h>

#include <array>
#include <cmath>
#include <vector>

namespace moves {

namespace sg = shardgrad;
using Vector = std::vector<double>;
using Row = std::span<const double>;
using std::sin;

template <class Real> Real mix(const Real& a, const Real& b, const Real& gain) { return 0.5 * a + gain * sin(b); }

struct Graph {
  sg::Sharded<std::array<int, 2>> ends;
  sg::Sharded<std::size_t> targets;
};

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double plate(const Vector& x, SG_CONST const sg::Rows<double>& start,
                                                        int shift, int steps) {
  const std::size_t cols = start.cols();
  sg::Rows<double> u = start;
  SG_CHECKPOINT(2)
  for (int step = 0; step < steps; ++step)
    u = sg::map_rows(sg::zip(sg::roll(u, shift), sg::roll(u, -1)), cols, [&](std::span<double> out, Row a, Row b) {
      for (std::size_t j = 0; j < cols; ++j) out[j] = mix(a[j], b[0] + x[1], x[0]);
    });
  return sg::map_reduce(sg::zip(u, start), [](Row a, Row b) { return a[0] * a[1] * b[0]; });
}

/// The first round takes from a parameter, whose gradient is on the host.
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double flow(const sg::Sharded<double>& start, SG_CONST const Graph& graph,
                                                       int steps) {
  using Pair = std::array<double, 2>;
  sg::Sharded<double> h = start;
  for (int step = 0; step < steps; ++step) {
    const auto sent = sg::map(sg::take(h, graph.ends), [](const Pair& p) { return Pair{0.1 * p[1], 0.1 * sin(p[0])}; });
    h = sg::scatter_add(start.layout(), graph.ends, sent);
  }
  return sg::map_reduce(sg::zip(h, start), [](double a, double b) { return a * a * b; });
}

/// Arrays of floats, and data of an odd size.
SG_DIFFERENTIABLE inline double narrow(const Vector& x, SG_CONST const Graph& graph, std::size_t n) {
  using Pair = std::array<float, 2>;
  using Code = std::array<unsigned char, 3>;
  const auto codes = sg::map(sg::range(n), [](std::size_t i) { return Code{1, 2, static_cast<unsigned char>(i % 5)}; });
  const auto u = sg::map(sg::roll(codes, 2), [&](const Code& c) { return Pair{float(x[0] * c[2]), float(x[1])}; });
  const auto sums = sg::scatter_add(n, graph.targets, sg::take(sg::roll(u, -3), graph.targets));
  const auto taken = sg::zip(sg::take(sums, graph.targets), sg::take(codes, graph.targets));
  return sg::map_reduce(taken, [](const Pair& p, const Code& c) { return double(p[0]) * p[1] * c[2]; });
}

/// The body with `ilogb` runs on the host, between two that do not.
SG_DIFFERENTIABLE inline double partly_on_host(const Vector& x, std::size_t n) {
  const auto u = sg::map(sg::range(n), [&](std::size_t i) { return sin(x[0] * double(i) + x[1]); });
  const auto v = sg::map(sg::zip(sg::range(n), sg::roll(u, 1)),
                         [](std::size_t i, double a) { return a * std::ilogb(double(i + 1)); });
  return sg::map_reduce(sg::zip(sg::roll(u, -1), sg::roll(v, 2)), [](double a, double b) { return a * b; });
}

} // namespace moves
