// The negative log marginal likelihood of a Gaussian process at 1,000 points in 4 dimensions.
// theta = the logarithms of the 4 length scales, the signal's variance and the noise's variance.
#pragma once
#include <shardgrad/shardgrad.h>

#include <Eigen/Dense>

#include <cmath>
#include <vector>

#include "../noise.h"

namespace gaussian_process {

constexpr Eigen::Index dimensions = 4;

struct Data {
  Eigen::MatrixXd points; // one in each column
  Eigen::VectorXd y;
};

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const std::vector<double>& theta, SG_CONST const Data& data) {
  const Eigen::Index n = data.y.size();
  const Eigen::VectorXd scales = (-Eigen::Map<const Eigen::ArrayXd>(theta.data(), dimensions)).exp();
  const Eigen::MatrixXd z = scales.asDiagonal() * data.points;
  const double signal = std::exp(theta[dimensions]), noise = std::exp(theta[dimensions + 1]);
  Eigen::MatrixXd k(n, n);
  for (Eigen::Index j = 0; j < n; ++j)
    for (Eigen::Index i = 0; i < n; ++i) k(i, j) = signal * std::exp(-0.5 * (z.col(i) - z.col(j)).squaredNorm());
  k.diagonal().array() += noise;
  const Eigen::LLT<Eigen::MatrixXd> factor(k);
  return 0.5 * data.y.dot(factor.solve(data.y)) + factor.matrixLLT().diagonal().array().log().sum();
}

inline Data make_data(double scale = 1) {
  const Eigen::Index n = std::llround(1000 * std::sqrt(scale));
  Data data{Eigen::MatrixXd(dimensions, n), Eigen::VectorXd(n)};
  for (Eigen::Index i = 0; i < dimensions * n; ++i) data.points(i) = 3 * noise::uniform(1, i);
  for (Eigen::Index i = 0; i < n; ++i) data.y[i] = std::sin(data.points(0, i)) + 0.3 * noise::uniform(2, i);
  return data;
}

inline std::vector<double> make_theta(const Data&) { return {0.1, 0.2, 0.3, 0.4, 0, -2}; }

} // namespace gaussian_process
