// The Dormand-Prince 5(4) method, with adaptive steps. It is plain C++, and is differentiated with its caller.
#pragma once

#include <shardgrad/shardgrad.h>

#include <algorithm>
#include <array>
#include <cmath>

/// Follows y' = slope(y) from time 0.
template <std::size_t N> struct Trajectory {
  using State = std::array<double, N>;

  State y;
  double time = 0;
  double next_step = 1e-3;
  int steps = 0;

  template <class Slope> void advance_to(double end, const Slope& slope) {
    while (time < end) {
      const double h = std::min(next_step, end - time);
      State proposed;
      // The choice of steps is no part of the model, so it has no derivative.
      const double error = shardgrad::stop_gradient(try_step(h, slope, proposed)) / tolerance;
      if (error <= 1) {
        y = proposed;
        time = h < next_step ? end : time + h;
      }
      next_step = h * (error < 1e4 ? std::min(0.9 * std::pow(error, -0.2), 5.0) : 0.1);
      ++steps;
    }
  }

private:
  static constexpr double tolerance = 1e-10;

  /// Returns the estimate of the step's relative error.
  template <class Slope> double try_step(double h, const Slope& slope, State& proposed) const {
    static constexpr int stages = 7;
    static constexpr double weights[stages][stages - 1] = {
        {},
        {1. / 5},
        {3. / 40, 9. / 40},
        {44. / 45, -56. / 15, 32. / 9},
        {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
        {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
        {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84}};
    static constexpr double error_weights[stages] = {71. / 57600,      0,         -71. / 16695, 71. / 1920,
                                                     -17253. / 339200, 22. / 525, -1. / 40};
    std::array<State, stages> slopes;
    for (int stage = 0; stage < stages; ++stage) {
      proposed = y;
      for (int earlier = 0; earlier < stage; ++earlier)
        for (std::size_t i = 0; i < N; ++i) proposed[i] += h * weights[stage][earlier] * slopes[earlier][i];
      slopes[stage] = slope(proposed);
    }
    double error = 0;
    for (std::size_t i = 0; i < N; ++i) {
      double difference = 0;
      for (int stage = 0; stage < stages; ++stage) difference += h * error_weights[stage] * slopes[stage][i];
      error += std::abs(difference) / (1 + std::abs(y[i]));
    }
    return error;
  }
};
