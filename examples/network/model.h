#pragma once

#include <shardgrad/shardgrad.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace sg = shardgrad;

struct Layer {
  /// One row for each output.
  std::vector<double> weights;
  std::vector<double> biases;
};

struct Network {
  Layer hidden, output;
};

inline std::vector<double> outputs_of(const Layer& layer, std::span<const double> inputs) {
  std::vector<double> outputs(layer.biases.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    double total = layer.biases[i];
    for (std::size_t j = 0; j < inputs.size(); ++j) total += layer.weights[i * inputs.size() + j] * inputs[j];
    outputs[i] = total;
  }
  return outputs;
}

/// One for each class. The highest is the prediction.
inline std::vector<double> scores_of(const Network& network, std::span<const double> x) {
  std::vector<double> hidden = outputs_of(network.hidden, x);
  for (double& unit : hidden) unit = std::tanh(unit);
  return outputs_of(network.output, hidden);
}

/// The mean cross-entropy of the rows.
SG_DIFFERENTIABLE inline double loss(const Network& network, SG_CONST const sg::Rows<double>& X,
                                     SG_CONST const sg::Sharded<int>& y) {
  const double total = sg::map_reduce(sg::zip(X, y), [&](std::span<const double> x, int label) {
    const std::vector<double> scores = scores_of(network, x);
    double highest = scores[0];
    for (const double score : scores) highest = std::max(highest, score);
    double sum = 0;
    for (const double score : scores) sum += std::exp(score - highest);
    return highest + std::log(sum) - scores[label];
  });
  return total / static_cast<double>(X.size());
}
