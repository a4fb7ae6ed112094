#include "curvature.h"

#include <Eigen/Cholesky>

#include <cmath>
#include <stdexcept>

namespace {

Eigen::LLT<Eigen::MatrixXd> factored(const shardgrad::Matrix& curvature) {
  const auto size = static_cast<Eigen::Index>(curvature.rows());
  Eigen::LLT<Eigen::MatrixXd> factors(Eigen::MatrixXd(Eigen::MatrixXd::Map(curvature.data(), size, size)));
  if (factors.info() != Eigen::Success) throw std::runtime_error("the data do not determine all the parameters");
  return factors;
}

std::vector<double> solve_with(const Eigen::LLT<Eigen::MatrixXd>& factors, std::vector<double> right) {
  auto entries = Eigen::VectorXd::Map(right.data(), factors.rows());
  factors.solveInPlace(entries);
  return right;
}

} // namespace

std::vector<double> solve(const shardgrad::Matrix& curvature, const std::vector<double>& right) {
  return solve_with(factored(curvature), right);
}

std::vector<double> standard_errors(const shardgrad::Matrix& curvature) {
  const auto factors = factored(curvature);
  std::vector<double> errors;
  for (std::size_t j = 0; j < curvature.rows(); ++j) {
    std::vector<double> unit(curvature.rows());
    unit[j] = 1;
    errors.push_back(std::sqrt(solve_with(factors, unit)[j]));
  }
  return errors;
}
