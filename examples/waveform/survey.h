// The experiment. Lengths are in cells, and the background's wave speed is 1.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

inline constexpr double time_step = 0.5;
/// Above 1 / (time_step sqrt 2), the solver is unstable.
inline constexpr double highest_speed = 1.4;

/// Sources and receivers stand on a ring around the unknown square, and the grid's edge absorbs what reaches it.
struct Survey {
  /// The sides of the grid and of the square.
  std::size_t size, unknown_size;
  /// Indices of cells.
  std::vector<std::size_t> sources, receivers;
  /// What a source emits at each step.
  std::vector<double> wavelet;
  /// The part of the wave that each cell keeps in a step.
  std::vector<double> damping;
  /// The columns of the receivers in each row.
  std::vector<std::vector<std::size_t>> receivers_by_row;
};

inline std::vector<std::size_t> ring_of_cells(std::size_t count, std::size_t size) {
  const auto along = [&](double unit) { return static_cast<std::size_t>((0.5 + 0.38 * unit) * size); };
  std::vector<std::size_t> cells;
  for (std::size_t k = 0; k < count; ++k) {
    const double angle = 2 * std::numbers::pi * (k + 0.25) / count;
    cells.push_back(along(std::sin(angle)) * size + along(std::cos(angle)));
  }
  return cells;
}

inline Survey make_survey(std::size_t size, std::size_t shots) {
  Survey survey{size, size / 2, ring_of_cells(shots, size), ring_of_cells(size / 2, size), {}, {}, {}};
  survey.receivers_by_row.resize(size);
  for (const std::size_t cell : survey.receivers) survey.receivers_by_row[cell / size].push_back(cell % size);

  // A Ricker wavelet, and then the time that it takes to cross the ring.
  const double period = std::max(0.12 * size, 8.0);
  for (double time = 0; time < 2 * period + 0.85 * size; time += time_step) {
    const double phase = std::numbers::pi * (time / period - 1);
    survey.wavelet.push_back((1 - 2 * phase * phase) * std::exp(-phase * phase));
  }

  const double border = 0.1 * size;
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t col = 0; col < size; ++col) {
      const double depth = std::max(0.0, 1 - std::min({row, col, size - 1 - row, size - 1 - col}) / border);
      survey.damping.push_back(std::exp(-2 * depth * depth / border));
    }
  }
  return survey;
}
