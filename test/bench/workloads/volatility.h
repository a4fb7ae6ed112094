// An asymmetric GARCH(1, 1) with Student's t errors, over 1,000 assets of 1,000 days, each with its own drift.
#pragma once

#include "../draws.h"

namespace volatility {

struct Parameters {
  std::vector<double> drift;
  double omega, alpha, gamma, beta, freedom;
};

struct Data {
  sg::Rows<double> returns;
};

inline double student_log_density(double x, double variance, double freedom) {
  return -0.5 * std::log(variance * freedom) - 0.5 * (freedom + 1) * std::log1p(x * x / (variance * freedom));
}

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const Parameters& p, SG_CONST const Data& data) {
  const double constant = std::lgamma(0.5 * (p.freedom + 1)) - std::lgamma(0.5 * p.freedom);
  const auto assets = sg::zip(sg::range(data.returns.size()), data.returns);
  return -sg::map_reduce(assets, [&](std::size_t asset, std::span<const double> returns) {
    double variance = p.omega / (1 - p.alpha - 0.5 * p.gamma - p.beta);
    double log_likelihood = 0;
    for (std::size_t t = 0; t < returns.size(); ++t) {
      const double shock = returns[t] - p.drift[asset];
      log_likelihood += constant + student_log_density(shock, variance, p.freedom);
      double response = p.alpha;
      if (shock < 0) response += p.gamma;
      variance = p.omega + response * shock * shock + p.beta * variance;
    }
    return log_likelihood;
  });
}

inline Data make_data(int scale) { return {uniform_rows(1, 1000 * scale, 1000, -2, 2)}; }

inline Parameters make_theta(const Data& data) {
  return {uniform_vector(2, data.returns.size(), -0.1, 0.1), 0.1, 0.05, 0.08, 0.8, 6};
}

} // namespace volatility
