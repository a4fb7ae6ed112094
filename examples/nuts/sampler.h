// The No-U-Turn sampler of Hoffman and Gelman, with multinomial draws from each trajectory and a diagonal metric.
// Every rank runs it. They make the same choices, since they get the same bits from the density and from `dot`.
#pragma once

#include "parameters.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <stdexcept>

template <class Vector> struct Point {
  Vector position;
  double log_density;
  Vector gradient;
};

struct Transition {
  int leapfrogs = 0;
  double summed_acceptance = 0;
  bool diverged = false;

  double acceptance() const { return summed_acceptance / leapfrogs; }
};

template <class Vector> class Sampler {
public:
  using Density = std::function<Point<Vector>(const Vector&)>;

  Sampler(Density density, const Vector& start, std::uint64_t seed)
      : variance(elementwise(start, start, [](std::size_t, double, double) { return 1.0; })),
        density_(std::move(density)), current_(density_(start)), rng_(seed) {}

  double step_size = 1;
  /// The inverse of the metric: a guess at each parameter's posterior variance.
  Vector variance;

  const Point<Vector>& current() const { return current_; }

  Transition draw() {
    transition_ = {};
    const State start = state_at(current_, random_momentum());
    start_energy_ = energy(start);
    Tree tree{start, start, start.momentum, current_, 0, false};
    bool heading_forward = true;
    for (int depth = 0; depth < most_doublings && !tree.ended; ++depth) {
      const bool forward = uniform() < 0.5;
      if (forward != heading_forward) std::swap(tree.near, tree.far);
      heading_forward = forward;
      extend(tree, depth, forward ? step_size : -step_size, true);
    }
    current_ = std::move(tree.chosen);
    return transition_;
  }

private:
  static constexpr int most_doublings = 10;
  static constexpr double divergent_energy_error = 1000;

  struct State {
    Point<Vector> point;
    Vector momentum, velocity;
  };

  /// A run of consecutive states, which grows at its `far` end.
  struct Tree {
    State near, far;
    Vector summed_momentum;
    Point<Vector> chosen;
    double log_weight;
    /// It has turned back or diverged.
    bool ended;
  };

  double uniform() { return std::uniform_real_distribution<double>()(rng_); }

  // A stream for each number, so that the draw does not depend on the rank that holds it.
  Vector random_momentum() {
    return elementwise(variance, variance, [seed = rng_()](std::size_t i, double v, double) {
      sg::Rng rng(seed, i);
      return std::normal_distribution<double>()(rng) / std::sqrt(v);
    });
  }

  static Vector moved(const Vector& from, double step, const Vector& direction) {
    return elementwise(from, direction, [step](std::size_t, double x, double d) { return x + step * d; });
  }

  Vector velocity_of(const Vector& momentum) const {
    return elementwise(variance, momentum, [](std::size_t, double v, double p) { return v * p; });
  }

  State state_at(Point<Vector> point, const Vector& momentum) const {
    return {std::move(point), momentum, velocity_of(momentum)};
  }

  static double energy(const State& state) {
    return 0.5 * sg::dot(state.momentum, state.velocity) - state.point.log_density;
  }

  /// A step that is far too long can leave a distribution's domain, as when sigma overflows. That is a divergence.
  Point<Vector> point_at(const Vector& position) const {
    try {
      return density_(position);
    } catch (const std::domain_error&) {
      return {position, -std::numeric_limits<double>::infinity(), sg::zeros_like(position)};
    }
  }

  Tree leapfrog(const State& from, double step) {
    const Vector halfway = moved(from.momentum, step / 2, from.point.gradient);
    const Point<Vector> point = point_at(moved(from.point.position, step, velocity_of(halfway)));
    const State to = state_at(point, moved(halfway, step / 2, point.gradient));

    const double log_weight = start_energy_ - energy(to);
    const bool diverged = !(log_weight > -divergent_energy_error); // Also if it is NaN.
    ++transition_.leapfrogs;
    if (diverged) transition_.diverged = true;
    else transition_.summed_acceptance += std::min(1.0, std::exp(log_weight));
    return {to, to, to.momentum, point, log_weight, diverged};
  }

  /// The next 2^depth states after `from`.
  Tree build(const State& from, int depth, double step) {
    if (depth == 0) return leapfrog(from, step);
    Tree tree = build(from, depth - 1, step);
    if (!tree.ended) extend(tree, depth - 1, step, false);
    return tree;
  }

  /// Doubles a tree. The whole trajectory may favour its new half, which moves further and keeps the distribution.
  void extend(Tree& tree, int depth, double step, bool favour_new) {
    Tree next = build(tree.far, depth, step);
    tree.ended = next.ended;
    if (tree.ended) return;
    const double log_weight =
        std::max(tree.log_weight, next.log_weight) + std::log1p(std::exp(-std::abs(tree.log_weight - next.log_weight)));
    if (std::log(uniform()) < next.log_weight - (favour_new ? tree.log_weight : log_weight))
      tree.chosen = std::move(next.chosen);
    tree.log_weight = log_weight;
    // Each half is also checked with one state of the other, or a trajectory that has gone full circle would pass.
    const Vector summed_momentum = moved(tree.summed_momentum, 1, next.summed_momentum);
    tree.ended = turns_back(summed_momentum, tree.near, next.far) ||
                 (depth > 0 && (turns_back(moved(tree.summed_momentum, 1, next.near.momentum), tree.near, next.near) ||
                                turns_back(moved(next.summed_momentum, 1, tree.far.momentum), tree.far, next.far)));
    tree.summed_momentum = summed_momentum;
    tree.far = std::move(next.far);
  }

  static bool turns_back(const Vector& summed_momentum, const State& first, const State& last) {
    return sg::dot(summed_momentum, first.velocity) <= 0 || sg::dot(summed_momentum, last.velocity) <= 0;
  }

  Density density_;
  Point<Vector> current_;
  sg::Rng rng_;
  double start_energy_ = 0;
  Transition transition_;
};
