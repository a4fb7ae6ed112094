// What Eigen has no derivative for is one error at the user's line. Data may go there.
// RUN: not %shardgrad %s -o %t -- %include -I/usr/include/eigen3 2>&1 | %expect %s
#include <Eigen/Eigenvalues>
#include <Eigen/SparseCore>
#include <shardgrad/annotations.h>

SG_DIFFERENTIABLE inline double unsymmetric(const Eigen::Matrix2d& a) {
  return Eigen::EigenSolver<Eigen::Matrix2d>(a).eigenvalues()[0].real(); // error: {this algorithm of Eigen's}
}

SG_DIFFERENTIABLE inline double of_data(double x, SG_CONST const Eigen::Matrix2d& a) {
  return x * Eigen::EigenSolver<Eigen::Matrix2d>(a).eigenvalues()[0].real();
}

SG_DIFFERENTIABLE inline double pruned(const Eigen::SparseMatrix<double>& a) {
  const Eigen::SparseMatrix<double> square = (a * a).pruned(); // error: {this leaves out entries that are zero}
  return square.sum();
}
