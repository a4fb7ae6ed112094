// For Python.
#pragma once

#include <shardgrad/shardgrad.h>

#include <Eigen/Cholesky>
#include <Eigen/SparseCore>

struct Layer {
  Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> weights;
  Eigen::Matrix<double, 2, 3> fixed;
  Eigen::Matrix<double, Eigen::Dynamic, 1, 0, 2> few;
  Eigen::SparseMatrix<double> sparse;
};

SG_DIFFERENTIABLE inline Eigen::MatrixXd corners(const Layer& layer, const Eigen::Ref<const Eigen::MatrixXd>& view,
                                                 const shardgrad::Sharded<Eigen::Matrix2d>& elements) {
  Eigen::MatrixXd result(2, 3);
  result(0, 0) = layer.weights(0, 1);
  result(0, 1) = layer.fixed(0, 1);
  result(0, 2) = layer.few(1);
  result(1, 0) = layer.sparse.valuePtr()[0];
  result(1, 1) = view(0, 1);
  result(1, 2) = shardgrad::map_reduce(elements, [](const Eigen::Matrix2d& each) { return each(0, 1); });
  return result;
}

SG_DIFFERENTIABLE inline double first_root(const Eigen::MatrixXd& a) { return a.llt().matrixLLT()(0, 0); }
