// Gaussian mixture log-likelihood in the ADBench form: 20,000 points, D = 16, K = 10.
// theta = alpha[K], mean[K][D], factor[K][D(D+1)/2]. A factor is the lower-triangular Q with
// inverse covariance Q'Q: the logs of its diagonal, then the entries below it column by column.
// The Wishart prior has gamma = 1 and m = 0; its normalising constant is left out.
#pragma once
#include <shardgrad/shardgrad.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "../noise.h"

namespace gmm {
namespace sg = shardgrad;

struct Data {
  sg::Rows<double> X;
  std::size_t K;
};

constexpr double half_log_2pi = 0.9189385332046727;

inline double log_sum_exp(const std::vector<double>& v) {
  double top = v[0];
  for (double x : v) top = std::max(top, x);
  double sum = 0;
  for (double x : v) sum += std::exp(x - top);
  return top + std::log(sum);
}

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const std::vector<double>& theta, SG_CONST const Data& data) {
  const std::size_t N = data.X.size(), D = data.X.cols(), K = data.K, T = D * (D + 1) / 2;
  const std::size_t means = K, factors = K + K * D; // offsets into theta

  std::vector<double> alpha(K), log_det(K), diag(K * D);
  double prior = 0;
  for (std::size_t k = 0; k < K; ++k) {
    alpha[k] = theta[k];
    for (std::size_t j = 0; j < D; ++j) {
      log_det[k] += theta[factors + k * T + j];
      diag[k * D + j] = std::exp(theta[factors + k * T + j]);
      prior += 0.5 * diag[k * D + j] * diag[k * D + j];
    }
    for (std::size_t t = D; t < T; ++t) prior += 0.5 * theta[factors + k * T + t] * theta[factors + k * T + t];
  }

  const double likelihood = sg::map_reduce(data.X, [&](std::span<const double> x) {
    std::vector<double> term(K), centred(D), z(D);
    for (std::size_t k = 0; k < K; ++k) {
      for (std::size_t j = 0; j < D; ++j) {
        centred[j] = x[j] - theta[means + k * D + j];
        z[j] = diag[k * D + j] * centred[j];
      }
      std::size_t t = factors + k * T + D;
      for (std::size_t j = 0; j < D; ++j)
        for (std::size_t i = j + 1; i < D; ++i) z[i] += theta[t++] * centred[j];
      double norm2 = 0;
      for (std::size_t j = 0; j < D; ++j) norm2 += z[j] * z[j];
      term[k] = alpha[k] + log_det[k] - 0.5 * norm2;
    }
    return log_sum_exp(term);
  });

  return likelihood - N * (log_sum_exp(alpha) + D * half_log_2pi) + prior;
}

inline Data make_data(double scale = 1) {
  const std::size_t N = std::llround(20000 * scale), D = 16;
  return {sg::make_rows<double>(N, D,
                                [&](std::size_t i, std::span<double> x) {
                                  for (std::size_t j = 0; j < D; ++j) x[j] = 2 * noise::uniform(1, i * D + j);
                                }),
          10};
}

inline std::vector<double> make_theta(const Data& data) {
  const std::size_t D = data.X.cols(), K = data.K, factors = K + K * D;
  std::vector<double> theta(factors + K * D * (D + 1) / 2);
  for (std::size_t j = 0; j < theta.size(); ++j) theta[j] = (j < factors ? 1.0 : 0.2) * noise::uniform(3, j);
  return theta;
}

} // namespace gmm
