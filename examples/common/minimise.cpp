#include "minimise.h"

#include "program.h"

#include <LBFGS.h>

#include <cmath>

Minimum minimise(const std::function<Evaluation(const std::vector<double>&)>& objective,
                 const std::vector<double>& start, const Stopping& stopping) {
  LBFGSpp::LBFGSParam<double> settings;
  settings.max_linesearch = 60;
  settings.epsilon = settings.epsilon_rel = 1e-7;
  settings.past = 1;
  settings.delta = stopping.least_gain;
  settings.max_iterations = stopping.most_steps;

  Stopwatch stopwatch;
  auto evaluate = [&](const Eigen::VectorXd& point, Eigen::VectorXd& gradient) {
    const bool shown = stopwatch.calls() % 5 == 0;
    const Evaluation at = stopwatch.time([&] { return objective({point.begin(), point.end()}); });
    if (std::isfinite(at.value)) gradient = Eigen::VectorXd::Map(at.gradient.data(), point.size());
    if (shown) say("%8zu %16.6f %14.2e\n", stopwatch.calls() - 1, at.value, gradient.norm());
    return std::isfinite(at.value) ? at.value : HUGE_VAL;
  };

  say("%8s %16s %14s\n", "gradient", "objective", "gradient norm");
  Eigen::VectorXd point = Eigen::VectorXd::Map(start.data(), std::ssize(start));
  double value = 0;
  const int steps =
      LBFGSpp::LBFGSSolver<double, LBFGSpp::LineSearchBacktracking>(settings).minimize(evaluate, point, value);
  return {{point.begin(), point.end()}, value, steps, stopwatch.median_milliseconds()};
}
