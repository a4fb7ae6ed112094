// Decompositions, at ordinary matrices and at those where their algorithms take short cuts.
#pragma once

#include "common.h"

#include <Eigen/Dense>

// Large enough for its rule to take two panels.
inline double cholesky(const Vector& x) {
  const Eigen::MatrixXd a = positive_below(x, 101) + 3 * Eigen::MatrixXd::Identity(101, 101);
  Eigen::LLT<Eigen::MatrixXd> factor(-a);
  if (factor.info() != Eigen::Success) factor.compute(a);
  return digest_of(factor.matrixLLT()) + digest_of(factor.solve(filled(x, 101, 2)).eval());
}

inline double updated_cholesky(const Vector& x) {
  Eigen::LLT<Eigen::MatrixXd> factor(positive_below(x, 3));
  return digest_of(factor.rankUpdate(Eigen::Vector3d(zero_with_slope(x, 1), 1, x[0])).matrixLLT());
}

inline double pivoted_cholesky(const Vector& x) {
  Eigen::MatrixXd a = positive_below(x, 9).transpose().reverse();
  a(4, 4) = -5;
  const Eigen::LDLT<Eigen::MatrixXd, Eigen::Upper> factor(a);
  return digest_of(factor.matrixLDLT()) + digest_of(factor.solve(a.col(1)).eval());
}

inline double lu(const Vector& x) {
  const Eigen::MatrixXd a = filled(x, 9, 9);
  return digest_of(a.inverse().eval()) + 1e-3 * a.determinant() + digest_of(a.topRows(6).fullPivLu().matrixLU());
}

inline double singular_determinant(const Vector& x) {
  Eigen::MatrixXd a = filled(x, 5, 5);
  for (int j = 0; j < 5; ++j) a(2, j) = zero_with_slope(x, j);
  return a.determinant();
}

inline double qr(const Vector& x) {
  const Eigen::MatrixXd a = filled(x, 10, 6);
  const Eigen::HouseholderQR<Eigen::MatrixXd> wide(a.transpose());
  return digest_of(wide.matrixQR()) + digest_of(Eigen::MatrixXd(wide.householderQ())) +
         digest_of(a.colPivHouseholderQr().solve(filled(x, 10, 9).rightCols(2)).eval());
}

// No column needs a reflection.
inline double qr_of_a_triangle(const Vector& x) {
  Eigen::MatrixXd a = positive_below(x, 4);
  for (int j = 0; j < 4; ++j)
    for (int i = j + 1; i < 4; ++i) a(i, j) = zero_with_slope(x, i + j);
  const Eigen::HouseholderQR<Eigen::MatrixXd> factors(a.leftCols(2));
  const Eigen::MatrixXd q = Eigen::MatrixXd(factors.householderQ()).leftCols(2);
  return digest_of(factors.solve(Eigen::VectorXd::Ones(4)).eval()) + digest_of((q * q.transpose()).eval());
}

inline double eigenpairs(const Vector& x) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> modes(positive_below(x, 7));
  return digest_of(modes.eigenvalues()) + digest_of(modes.eigenvectors().cwiseAbs2());
}

inline double repeated_eigenvalues(const Vector& x) {
  Eigen::Matrix3d a = Eigen::Vector3d(2, 2, 5).asDiagonal();
  for (int k = 0; k < 9; ++k) a(k) += zero_with_slope(x, k);
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> modes(a, Eigen::EigenvaluesOnly);
  return modes.eigenvalues().array().sin().sum();
}

inline double svd(const Vector& x) {
  const Eigen::JacobiSVD<Eigen::MatrixXd> tall(filled(x, 6, 4), Eigen::ComputeFullU | Eigen::ComputeThinV);

  return digest_of(tall.singularValues()) + digest_of(tall.matrixU().leftCols(4).cwiseAbs2()) +
         digest_of(tall.matrixV().cwiseAbs2()) + digest_of(tall.matrixU().rightCols(2)) +
         digest_of(Eigen::JacobiSVD<Eigen::MatrixXd>(filled(x, 3, 5)).singularValues());
}

inline double factors_in_a_body(const Vector& x) {
  const Eigen::MatrixXd a = positive_below(x, 9);
  return sg::map_reduce(sg::range(5), [&](std::size_t i) {
    const Eigen::MatrixXd shifted = a * a.transpose() + static_cast<double>(i) * Eigen::MatrixXd::Identity(9, 9);
    return shifted.llt().solve(a.col(2)).sum();
  });
}

inline double implicit_steps(const Vector& x) {
  const Eigen::MatrixXd a = positive_below(x, 9);
  Eigen::VectorXd state = a.col(0);
  SG_CHECKPOINT()
  for (int step = 0; step < 7; ++step) {
    Eigen::MatrixXd system = a;
    system.diagonal() += state.cwiseAbs2();
    state = 3 * system.llt().solve(state);
  }
  return digest_of(state);
}

DEFINE_ENTRY(Factors, updated_cholesky)
DEFINE_ENTRY(Factors, pivoted_cholesky)
DEFINE_ENTRY(Factors, lu)
DEFINE_ENTRY(Factors, qr)
DEFINE_ENTRY(Factors, qr_of_a_triangle)
DEFINE_ENTRY(Factors, factors_in_a_body)
DEFINE_ENTRY(Factors, implicit_steps)
DEFINE_ENTRY(Factors, singular_determinant)
DEFINE_SECOND_ORDER_ENTRY(Factors, cholesky)
DEFINE_SECOND_ORDER_ENTRY(Factors, eigenpairs)
DEFINE_SECOND_ORDER_ENTRY(Factors, repeated_eigenvalues)
DEFINE_SECOND_ORDER_ENTRY(Factors, svd)

SG_DIFFERENTIABLE inline double determinant_with_first_column(double t) {
  Eigen::MatrixXd a(2, 2);
  a << 0, 1, t, 1;
  return a.determinant();
}

SG_DIFFERENTIABLE inline double entry_of_sine(double t) {
  Eigen::Matrix2d a;
  a << 0, t, t, 0;
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix2d> modes(a);
  return (modes.eigenvectors() * modes.eigenvalues().array().sin().matrix().asDiagonal() *
          modes.eigenvectors().transpose())(0, 1);
}

// The vectors of the equal values have no derivatives, but the square root has.
SG_DIFFERENTIABLE inline double entry_of_root(double t) {
  Eigen::Matrix2d a;
  a << 4, t, t, 4;
  return Eigen::SelfAdjointEigenSolver<Eigen::Matrix2d>(a).operatorSqrt()(0, 1);
}
