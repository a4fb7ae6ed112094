// Tunes a sampler's step size and metric.
#pragma once

#include "program.h"
#include "sampler.h"

/// Welford's running mean and variance of each number, which stay on the rank that holds it.
template <class Vector> class Moments {
public:
  explicit Moments(const Vector& shape) : mean_(sg::zeros_like(shape)), squares_(mean_) {}

  void add(const Vector& x) {
    const double n = ++count_;
    const Vector surprise = elementwise(x, mean_, [](std::size_t, double a, double b) { return a - b; });
    sg::axpy(1 / n, surprise, mean_);
    squares_ =
        elementwise(squares_, surprise, [n](std::size_t, double s, double d) { return s + d * d * (n - 1) / n; });
  }

  const Vector& mean() const { return mean_; }
  Vector variance() const {
    return elementwise(squares_, squares_, [n = count_](std::size_t, double s, double) { return s / (n - 1); });
  }

private:
  Vector mean_, squares_;
  double count_ = 0;
};

/// Draws while the step size follows Nesterov's dual averaging, and returns the variance of the draws.
template <class Vector> Vector tune_step_size(Sampler<Vector>& sampler, std::size_t draws) {
  constexpr double target_acceptance = 0.8;
  const double centre = std::log(10 * sampler.step_size);
  double shortfall = 0, mean_log_step = 0;
  Moments moments(sampler.variance);
  for (std::size_t draw = 1; draw <= draws; ++draw) {
    const auto n = static_cast<double>(draw);
    shortfall += (target_acceptance - sampler.draw().acceptance() - shortfall) / (n + 10);
    const double log_step = centre - 20 * std::sqrt(n) * shortfall;
    mean_log_step += std::pow(n, -0.75) * (log_step - mean_log_step);
    sampler.step_size = std::exp(log_step);
    moments.add(sampler.current().position);
  }
  sampler.step_size = std::exp(mean_log_step);
  return moments.variance();
}

/// The first window finds the posterior, the last settles the step size, and each between gives a better metric.
template <class Vector> void warm_up(Sampler<Vector>& sampler, std::size_t draws) {
  constexpr std::size_t twentieths[] = {2, 1, 2, 4, 8, 3};
  std::size_t done = 0;
  for (std::size_t k = 0; k < std::size(twentieths); ++k) {
    const std::size_t window = draws * twentieths[k] / 20;
    const Vector seen = tune_step_size(sampler, window);
    done += window;
    say("warm-up %6zu   log density %14.2f   step size %.2e\n", done, sampler.current().log_density, sampler.step_size);
    if (k == 0 || k + 1 == std::size(twentieths)) continue;
    // A window in which the chain never moved says only that the guess was too large.
    sampler.variance = elementwise(seen, sampler.variance,
                                   [](std::size_t, double now, double before) { return now > 0 ? now : before / 100; });
  }
}
