// L-BFGS, from LBFGS++. Every rank runs the optimiser, and they stay in step because each gets the same bits from a
// generated gradient.
#pragma once

#include <functional>
#include <vector>

struct Evaluation {
  /// Infinity where the model cannot be run, which makes the optimiser take a shorter step.
  double value;
  std::vector<double> gradient;
};

struct Stopping {
  /// Stop once a step gains less than this part of the value, or than this where the value is below 1. It must be
  /// above the noise in the value, or the line search would chase that noise.
  double least_gain = 1e-13;
  /// 0 for no limit.
  int most_steps = 0;
};

struct Minimum {
  std::vector<double> point;
  double value;
  int steps;
  double milliseconds_per_gradient;
};

/// Shows the objective as it falls.
Minimum minimise(const std::function<Evaluation(const std::vector<double>&)>& objective,
                 const std::vector<double>& start, const Stopping& stopping = {});
