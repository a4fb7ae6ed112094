// The graph of graph.h for two rounds, with eight features on each node, and a gain for each feature.
#pragma once

#include "noisy.h"

namespace graph_rows {

constexpr std::size_t features = 8;

struct Parameters {
  sg::Rows<double> start;
  std::vector<double> gains;
};

struct Data {
  std::size_t nodes;
  sg::Sharded<int> from, to;
};

SG_DIFFERENTIABLE inline double objective(const Parameters& p, SG_CONST const Data& data) {
  sg::Rows<double> h = p.start;
  for (int round = 0; round < 2; ++round) {
    const auto messages = sg::map_rows(sg::zip(sg::take(h, data.from), sg::take(h, data.to)), features,
                                       [&](std::span<double> out, Row a, Row b) {
                                         for (std::size_t j = 0; j < features; ++j)
                                           out[j] = std::tanh(p.gains[j] * (a[j] - 0.5 * b[j]));
                                       });
    h = sg::map_rows(sg::zip(h, sg::scatter_add(data.nodes, data.to, messages)), features,
                     [](std::span<double> out, Row own, Row received) {
                       for (std::size_t j = 0; j < features; ++j) out[j] = own[j] + 0.1 * received[j];
                     });
  }
  return sg::map_reduce(h, [](Row row) {
    double squares = 0;
    for (const double value : row) squares += value * value;
    return squares;
  });
}

inline Data make_data(int scale) {
  const std::size_t nodes = 100'000 * scale;
  return {nodes, noisy_indices(1, 10 * nodes, nodes), noisy_indices(2, 10 * nodes, nodes)};
}

inline Parameters make_theta(const Data& data) {
  return {noisy_rows(3, data.nodes, features), sg::gather(noisy_values(4, features))};
}

} // namespace graph_rows
