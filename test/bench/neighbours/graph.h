// Three rounds of message passing on a random graph of 100,000 nodes and a million edges. Each edge has a weight.
#pragma once

#include "noisy.h"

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

inline Data make_data(int scale) {
  const std::size_t nodes = 100'000 * scale;
  return {nodes, noisy_indices(1, 10 * nodes, nodes), noisy_indices(2, 10 * nodes, nodes)};
}

inline Parameters make_theta(const Data& data) {
  return {noisy_values(3, data.nodes), noisy_values(4, data.from.size())};
}

} // namespace graph
