// Three rounds of message passing on a random graph of 100,000 nodes and a million edges. Each edge has a weight.
#pragma once

#include "../draws.h"

namespace graph {

struct Parameters {
  sg::Sharded<double> start, weights;
};

struct Data {
  std::size_t nodes;
  sg::Sharded<int> from, to;
};

SG_DIFFERENTIABLE inline double objective(const Parameters& p, SG_CONST const Data& data) {
  sg::Sharded<double> h = p.start;
  for (int round = 0; round < 3; ++round) {
    const auto messages = sg::map(sg::zip(sg::take(h, data.from), sg::take(h, data.to), p.weights),
                                  [](double a, double b, double weight) { return std::tanh(weight * (a - 0.5 * b)); });
    h = sg::map(sg::zip(h, sg::scatter_add(data.nodes, data.to, messages)),
                [](double own, double received) { return own + 0.1 * received; });
  }
  return sg::map_reduce(h, [](double value) { return value * value; });
}

inline sg::Sharded<double> uniform_shards(int seed, std::size_t size, double low, double high) {
  return sg::map(uniform_rows(seed, size, 1, low, high), [](std::span<const double> row) { return row[0]; });
}

inline Data make_data(int scale) {
  const std::size_t nodes = 100'000 * scale;
  const auto ends = [&](int seed) {
    return sg::map(uniform_shards(seed, 10 * nodes, 0, nodes), [](double x) { return static_cast<int>(x); });
  };
  return {nodes, ends(1), ends(2)};
}

inline Parameters make_theta(const Data& data) {
  return {uniform_shards(3, data.nodes, -1, 1), uniform_shards(4, data.from.size(), -1, 1)};
}

} // namespace graph
