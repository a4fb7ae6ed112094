#pragma once

#include <shardgrad/shardgrad.h>

#include <Eigen/Cholesky>

#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

namespace sg = shardgrad;

/// Rows that are modelled together. Each column of `points` has the features of one.
struct Group {
  Eigen::MatrixXd points;
  Eigen::VectorXd targets;
};

/// Under a squared-exponential kernel. It is infinite where the covariance is singular to within rounding.
inline double negative_log_likelihood(const Group& group, const Eigen::VectorXd& lengths, double signal, double noise) {
  const Eigen::Index n = group.targets.size();
  const Eigen::MatrixXd z = lengths.cwiseInverse().asDiagonal() * group.points;
  Eigen::MatrixXd covariance = noise * noise * Eigen::MatrixXd::Identity(n, n);
  // LLT reads only the lower triangle.
  for (Eigen::Index j = 0; j < n; ++j)
    for (Eigen::Index i = j; i < n; ++i)
      covariance(i, j) += signal * signal * std::exp(-0.5 * (z.col(i) - z.col(j)).squaredNorm());

  const Eigen::LLT<Eigen::MatrixXd> factor(covariance);
  if (factor.info() != Eigen::Success) return std::numeric_limits<double>::infinity();
  return 0.5 * factor.matrixL().solve(group.targets).squaredNorm() + factor.matrixLLT().diagonal().array().log().sum() +
         0.5 * static_cast<double>(n) * std::log(2 * std::numbers::pi);
}

/// `logs` has the logarithms of each feature's length scale, and then those of the signal's and the noise's deviations.
SG_DIFFERENTIABLE inline double misfit(const std::vector<double>& logs, SG_CONST const std::vector<Group>& groups) {
  const Eigen::VectorXd scales = Eigen::Map<const Eigen::ArrayXd>(logs.data(), std::ssize(logs)).exp();
  const Eigen::Index features = scales.size() - 2;
  const Eigen::VectorXd lengths = scales.head(features);
  return sg::pmap_reduce(groups.size(), [&](std::size_t k) {
    return negative_log_likelihood(groups[k], lengths, scales[features], scales[features + 1]);
  });
}
