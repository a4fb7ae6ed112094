// Programs that do almost no work, so that their gradients show what distribution costs.
#pragma once

#include <shardgrad/shardgrad.h>

#include <chrono>
#include <cmath>
#include <thread>

namespace sg = shardgrad;

SG_DIFFERENTIABLE inline double logistic(const std::vector<double>& w, SG_CONST const sg::Rows<double>& X) {
  return sg::map_reduce(X, [&](std::span<const double> x) {
    double z = 0;
    for (std::size_t j = 0; j < x.size(); ++j) z += w[j] * x[j];
    return std::log1p(std::exp(-z));
  });
}

/// The identity, which takes `seconds` forward and again in reverse.
inline double slowly(double x, SG_CONST double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  return x;
}

SG_PULLBACK_OF(slowly) inline void slowly_pullback(double, double seconds, const double& d_result, double& d_x) {
  d_x += slowly(d_result, seconds);
}

SG_DIFFERENTIABLE inline double listed_tasks(double x, SG_CONST const std::vector<double>& seconds) {
  double total = 0;
  for (double y : sg::pmap(seconds.size(), [&](std::size_t i) { return slowly(x, seconds[i]); })) total += y * y;
  return total;
}

SG_DIFFERENTIABLE inline double summed_tasks(double x, SG_CONST const std::vector<double>& seconds) {
  return sg::pmap_reduce(seconds.size(), [&](std::size_t i) { return slowly(x * x, seconds[i]); });
}
