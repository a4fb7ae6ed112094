// Bayesian linear regression with a fixed 2,000 x 10,000 matrix: y ~ N(X beta, sigma), beta ~ N(0, tau).
// theta = beta[M], log sigma, log tau.
#pragma once
#include <shardgrad/shardgrad.h>

#include <cmath>
#include <span>
#include <vector>

#include "../noise.h"

namespace linreg_wide {
namespace sg = shardgrad;

struct Data {
  sg::Rows<double> X;
  sg::Sharded<double> y;
};

constexpr double half_log_2pi = 0.9189385332046727;

inline double normal_logpdf(double x, double mean, double sd) {
  const double z = (x - mean) / sd;
  return -0.5 * z * z - std::log(sd) - half_log_2pi;
}

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const std::vector<double>& theta, SG_CONST const Data& data) {
  const std::size_t M = data.X.cols();
  const double sigma = std::exp(theta[M]), tau = std::exp(theta[M + 1]);

  double prior = 0;
  for (std::size_t j = 0; j < M; ++j) prior += normal_logpdf(theta[j], 0.0, tau);

  return prior + sg::map_reduce(sg::zip(data.X, data.y), [&](std::span<const double> x, double y) {
           double mean = 0;
           for (std::size_t j = 0; j < M; ++j) mean += x[j] * theta[j];
           return normal_logpdf(y, mean, sigma);
         });
}

inline Data make_data(double scale = 1) {
  const std::size_t N = std::llround(2000 * scale), M = 10000;
  return {sg::make_rows<double>(N, M,
                                [&](std::size_t i, std::span<double> x) {
                                  for (std::size_t j = 0; j < M; ++j) x[j] = noise::uniform(1, i * M + j);
                                }),
          sg::map(sg::range(N), [](std::size_t i) { return 2 * noise::uniform(2, i); })};
}

inline std::vector<double> make_theta(const Data& data) {
  const std::size_t M = data.X.cols();
  std::vector<double> theta(M + 2);
  for (std::size_t j = 0; j < M; ++j) theta[j] = 0.05 * noise::uniform(3, j);
  theta[M] = 0.5;
  theta[M + 1] = -3.0;
  return theta;
}

} // namespace linreg_wide
