#pragma once

#include <cmath>
#include <vector>

/// Kingma and Ba's optimiser. It is an aggregate, so `save` and `load` take it as it is.
struct Adam {
  std::vector<double> mean, mean_square;
  int steps = 0;

  /// How to move the parameters, given their gradient.
  std::vector<double> step(const std::vector<double>& gradient) {
    constexpr double rate = 3e-3, mean_decay = 0.9, square_decay = 0.999, epsilon = 1e-8;
    mean.resize(gradient.size());
    mean_square.resize(gradient.size());
    ++steps;
    const double mean_weight = 1 - std::pow(mean_decay, steps), square_weight = 1 - std::pow(square_decay, steps);
    std::vector<double> change(gradient.size());
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      mean[i] += (1 - mean_decay) * (gradient[i] - mean[i]);
      mean_square[i] += (1 - square_decay) * (gradient[i] * gradient[i] - mean_square[i]);
      change[i] = -rate * mean[i] / mean_weight / (std::sqrt(mean_square[i] / square_weight) + epsilon);
    }
    return change;
  }
};
