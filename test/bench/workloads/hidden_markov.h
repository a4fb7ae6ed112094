// The scaled forward algorithm for 8 states with Gaussian emissions, over 2,000 sequences of 60 to 140 steps.
#pragma once

#include "../draws.h"

#include <numbers>

namespace hidden_markov {

struct Parameters {
  std::vector<std::vector<double>> transition_logits;
  std::vector<double> mean, log_sd;
};

struct Data {
  sg::Sharded<std::vector<double>> sequences;
};

inline std::vector<double> softmax(std::vector<double> x) {
  double total = 0;
  for (double& value : x) {
    value = std::exp(value);
    total += value;
  }
  for (double& value : x) value /= total;
  return x;
}

inline double normal_density(double x, double mean, double sd) {
  const double z = (x - mean) / sd;
  return std::exp(-0.5 * z * z) / (sd * std::sqrt(2 * std::numbers::pi));
}

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const Parameters& p, SG_CONST const Data& data) {
  const std::size_t states = p.mean.size();
  std::vector<std::vector<double>> transition;
  std::vector<double> sd;
  for (std::size_t i = 0; i < states; ++i) {
    transition.push_back(softmax(p.transition_logits[i]));
    sd.push_back(std::exp(p.log_sd[i]));
  }
  return -sg::map_reduce(data.sequences, [&](const std::vector<double>& observations) {
    std::vector<double> alpha(states, 1.0 / states), next(states);
    double log_likelihood = 0;
    for (double y : observations) {
      double total = 0;
      for (std::size_t j = 0; j < states; ++j) {
        double prior = 0;
        for (std::size_t i = 0; i < states; ++i) prior += alpha[i] * transition[i][j];
        next[j] = prior * normal_density(y, p.mean[j], sd[j]);
        total += next[j];
      }
      for (std::size_t j = 0; j < states; ++j) alpha[j] = next[j] / total;
      log_likelihood += std::log(total);
    }
    return log_likelihood;
  });
}

inline Data make_data(int scale) {
  return {sg::map(sg::range(2000 * scale), [](std::size_t i) {
    sg::Rng rng(1, i);
    std::vector<double> observations(60 + rng() % 81);
    for (double& y : observations) y = uniform(rng, -3, 3);
    return observations;
  })};
}

inline Parameters make_theta(const Data&) {
  constexpr int states = 8;
  Parameters p{{}, uniform_vector(2, states, -3, 3), uniform_vector(3, states, -0.3, 0.3)};
  for (int i = 0; i < states; ++i) p.transition_logits.push_back(uniform_vector(4 + i, states, -1, 1));
  return p;
}

} // namespace hidden_markov
