// Maximum-entropy reweighting of 320,000 simulation frames towards 16 measured averages, in four stages.
#pragma once

#include "../draws.h"

namespace reweighting {

struct Parameters {
  std::vector<double> multipliers;
};

struct Data {
  sg::Rows<double> observables;
  std::vector<double> measured;
};

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const Parameters& p, SG_CONST const Data& data) {
  const auto log_weights = sg::map(data.observables, [&](std::span<const double> frame) {
    double bias = 0;
    for (std::size_t j = 0; j < frame.size(); ++j) bias += p.multipliers[j] * frame[j];
    return -bias;
  });
  const double log_partition = sg::logsumexp(log_weights);

  const auto add_frame = [&](std::vector<double>& total, std::span<const double> frame, double log_weight) {
    const double weight = std::exp(log_weight - log_partition);
    for (std::size_t j = 0; j < frame.size(); ++j) total[j] += weight * frame[j];
  };
  const std::vector<double> averages =
      sg::accumulate(sg::zip(data.observables, log_weights), std::vector<double>(data.measured.size()), add_frame);
  const double entropy = sg::map_reduce(log_weights, [&](double log_weight) {
    return -std::exp(log_weight - log_partition) * (log_weight - log_partition);
  });

  double chi_squared = 0;
  for (std::size_t j = 0; j < averages.size(); ++j) chi_squared += std::pow((averages[j] - data.measured[j]) / 0.1, 2);
  return 0.5 * chi_squared - entropy;
}

inline Data make_data(int scale) {
  return {uniform_rows(1, 320'000 * scale, 16, -1, 1), uniform_vector(2, 16, -0.2, 0.2)};
}

inline Parameters make_theta(const Data& data) { return {uniform_vector(3, data.measured.size(), -0.5, 0.5)}; }

} // namespace reweighting
