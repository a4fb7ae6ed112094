// The grids of all shots are stacked, and the ranks share out the rows. So each rank has whole shots if there are
// enough, and otherwise a strip of one. A grid's first and last rows stay zero, which keeps the shots apart.
#pragma once

#include "survey.h"

#include <shardgrad/shardgrad.h>

#include <span>

namespace sg = shardgrad;

using Row = std::span<const double>;
/// What the receivers in each row of the stack hear at one step.
using Samples = sg::Sharded<std::vector<double>>;

/// (speed * time_step)^2 in each cell of the stack, given the speeds in the unknown square at a grid's centre.
inline sg::Rows<double> stiffness_of(const std::vector<double>& speeds, const Survey& survey) {
  const std::size_t n = survey.size, side = survey.unknown_size, margin = (n - side) / 2;
  return sg::map_rows(sg::range(survey.sources.size() * n), n, [&](std::span<double> out, std::size_t stacked) {
    const std::size_t row = stacked % n;
    for (double& cell : out) cell = time_step * time_step;
    if (row < margin || row >= margin + side) return;
    for (std::size_t col = 0; col < side; ++col) {
      const double courant = speeds[(row - margin) * side + col] * time_step;
      out[margin + col] = courant * courant;
    }
  });
}

/// Solves the acoustic wave equation, with second-order differences. It calls `listen(step, pressures)` after each
/// step.
template <class Listen> void propagate(const std::vector<double>& speeds, const Survey& survey, Listen listen) {
  const std::size_t n = survey.size, steps = survey.wavelet.size();
  const sg::Rows<double> stiffness = stiffness_of(speeds, survey);
  const auto rows = sg::range(stiffness.layout());
  sg::Rows<double> now = sg::map_rows(rows, n, [](std::span<double>, std::size_t) {}), before = now;
  SG_CHECKPOINT()
  for (std::size_t step = 0; step < steps; ++step) {
    const auto advance = [&](std::span<double> out, std::size_t stacked, Row up, Row here, Row down, Row past, Row k) {
      const std::size_t row = stacked % n, source = survey.sources[stacked / n];
      if (row == 0 || row + 1 == n) return;
      const double* const damping = &survey.damping[row * n];
      for (std::size_t col = 1; col + 1 < n; ++col) {
        const double laplacian = here[col - 1] + here[col + 1] + up[col] + down[col] - 4 * here[col];
        out[col] = damping[col] * (2 * here[col] - damping[col] * past[col] + k[col] * laplacian);
      }
      if (source / n == row) out[source % n] += survey.wavelet[step];
    };
    const auto next =
        sg::map_rows(sg::zip(rows, sg::roll(now, 1), now, sg::roll(now, -1), before, stiffness), n, advance);
    before = now;
    now = next;
    listen(step, now);
  }
}

/// Half the squared difference between the simulated and the observed samples. Each row keeps its own sum, so that a
/// step sends nothing but edges.
SG_DIFFERENTIABLE inline double misfit(const std::vector<double>& speeds, SG_CONST const Survey& survey,
                                       SG_CONST const std::vector<Samples>& observed) {
  const auto rows = sg::range(survey.sources.size() * survey.size);
  auto squares = sg::map(rows, [](std::size_t) { return 0.0; });
  propagate(speeds, survey, [&](std::size_t step, const sg::Rows<double>& pressures) {
    squares = sg::map(sg::zip(rows, squares, pressures, observed[step]),
                      [&](std::size_t stacked, double sum, Row pressure, const std::vector<double>& heard) {
                        const std::vector<std::size_t>& cols = survey.receivers_by_row[stacked % survey.size];
                        for (std::size_t r = 0; r < cols.size(); ++r) {
                          const double residual = pressure[cols[r]] - heard[r];
                          sum += residual * residual;
                        }
                        return sum;
                      });
  });
  return 0.5 * sg::sum(squares);
}
