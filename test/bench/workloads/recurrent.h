// A recurrent network of 16 units over 1,500 sequences of 20 to 60 steps, which makes a new state vector each step.
#pragma once

#include "../draws.h"

#include <numeric>

namespace recurrent {

struct Parameters {
  std::vector<double> hidden, input, readout;
};

struct Data {
  sg::Sharded<std::vector<double>> sequences;
};

inline std::vector<double> step(const Parameters& p, const std::vector<double>& state, double x) {
  std::vector<double> next(state.size());
  for (std::size_t i = 0; i < state.size(); ++i) {
    double sum = p.input[i] * x;
    for (std::size_t j = 0; j < state.size(); ++j) sum += p.hidden[i * state.size() + j] * state[j];
    next[i] = std::tanh(sum);
  }
  return next;
}

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const Parameters& p, SG_CONST const Data& data) {
  return sg::map_reduce(data.sequences, [&](const std::vector<double>& xs) {
    std::vector<double> state(p.input.size());
    double error = 0;
    for (std::size_t t = 0; t + 1 < xs.size(); ++t) {
      state = step(p, state, xs[t]);
      const double predicted = std::inner_product(state.begin(), state.end(), p.readout.begin(), 0.0);
      error += (predicted - xs[t + 1]) * (predicted - xs[t + 1]);
    }
    return error;
  });
}

inline Data make_data(int scale) {
  return {sg::map(sg::range(1500 * scale), [](std::size_t i) { return uniform_vector(i, 20 + i * 7 % 41, -1, 1); })};
}

inline Parameters make_theta(const Data&) {
  return {uniform_vector(2, 16 * 16, -0.3, 0.3), uniform_vector(3, 16, -1, 1), uniform_vector(4, 16, -1, 1)};
}

} // namespace recurrent
