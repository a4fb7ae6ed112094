#pragma once

#include "survey.h"

#include <shardgrad/shardgrad.h>

#include <utility>

namespace sg = shardgrad;

/// (speed * time_step)^2 in each cell of the grid, given the speeds in the unknown square at its centre.
inline std::vector<double> stiffness_of(const std::vector<double>& speeds, const Survey& survey) {
  const std::size_t side = survey.unknown_size, margin = (survey.size - side) / 2;
  std::vector<double> stiffness(survey.size * survey.size, time_step * time_step);
  for (std::size_t row = 0; row < side; ++row) {
    for (std::size_t col = 0; col < side; ++col) {
      const double courant = speeds[row * side + col] * time_step;
      stiffness[(margin + row) * survey.size + margin + col] = courant * courant;
    }
  }
  return stiffness;
}

/// Solves the acoustic wave equation for one shot, with second-order differences. It calls `listen(sample, pressure)`
/// for each receiver at each step, and numbers the samples in that order.
template <class Listen>
void propagate(const std::vector<double>& stiffness, const Survey& survey, std::size_t shot, Listen listen) {
  const std::size_t n = survey.size, steps = survey.wavelet.size(), receivers = survey.receivers.size();
  std::vector<double> now(n * n), other(n * n);
  SG_CHECKPOINT()
  for (std::size_t step = 0; step < steps; ++step) {
    // `other` goes from the step before `now` to the step after it.
    for (std::size_t row = 1; row + 1 < n; ++row) {
      for (std::size_t col = 1; col + 1 < n; ++col) {
        const std::size_t i = row * n + col;
        const double laplacian = now[i - 1] + now[i + 1] + now[i - n] + now[i + n] - 4 * now[i];
        other[i] = survey.damping[i] * (2 * now[i] - survey.damping[i] * other[i] + stiffness[i] * laplacian);
      }
    }
    other[survey.sources[shot]] += survey.wavelet[step];
    std::swap(now, other);
    for (std::size_t r = 0; r < receivers; ++r) listen(step * receivers + r, now[survey.receivers[r]]);
  }
}

/// Half the squared difference between the simulated and the observed samples. Each shot is a task, and its reverse
/// pass runs on the rank that holds its checkpoints.
SG_DIFFERENTIABLE inline double misfit(const std::vector<double>& speeds, SG_CONST const Survey& survey,
                                       SG_CONST const std::vector<std::vector<double>>& observed) {
  const std::vector<double> stiffness = stiffness_of(speeds, survey);
  return sg::pmap_reduce(survey.sources.size(), [&](std::size_t shot) {
    double squares = 0;
    propagate(stiffness, survey, shot, [&](std::size_t sample, double pressure) {
      const double residual = pressure - observed[shot][sample];
      squares += residual * residual;
    });
    return 0.5 * squares;
  });
}
