// kernels/mlp.h, written with Eigen.
#pragma once
#include "../kernels/mlp.h"

#include <Eigen/Dense>

namespace eigen_mlp {
namespace sg = shardgrad;
using mlp::Data, mlp::make_data, mlp::make_theta;
using Weights = Eigen::Map<const Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;
using Values = Eigen::Map<const Eigen::VectorXd>;

inline Eigen::VectorXd dense(const double* layer, const Eigen::Ref<const Eigen::VectorXd>& in, Eigen::Index outputs) {
  return Weights(layer, outputs, in.size()) * in + Values(layer + outputs * in.size(), outputs);
}

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const std::vector<double>& theta, SG_CONST const Data& data) {
  return sg::map_reduce(sg::zip(data.X, data.label), [&](std::span<const double> x, int label) {
    const Values in(x.data(), std::ssize(x));
    const Eigen::VectorXd h1 = dense(&theta[mlp::layer1], in, mlp::hidden).array().tanh();
    const Eigen::VectorXd h2 = dense(&theta[mlp::layer2], h1, mlp::hidden).array().tanh();
    const Eigen::VectorXd logits = dense(&theta[mlp::layer3], h2, mlp::classes);
    const double top = logits.maxCoeff();
    return top + std::log((logits.array() - top).exp().sum()) - logits[label];
  });
}

} // namespace eigen_mlp
