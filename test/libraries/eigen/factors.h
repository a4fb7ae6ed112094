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
  const double condition = factor.rcond();
  return condition + digest_of(factor.rankUpdate(Eigen::Vector3d(zero_with_slope(x, 1), 1, x[0])).matrixLLT());
}

inline double pivoted_cholesky(const Vector& x) {
  Eigen::MatrixXd a = positive_below(x, 9).transpose().reverse();
  a(4, 4) = -5;
  const Eigen::LDLT<Eigen::MatrixXd, Eigen::Upper> factor(a);
  return digest_of(factor.matrixLDLT()) + digest_of(factor.solve(a.col(1)).eval());
}

inline double lu(const Vector& x) {
  const Eigen::MatrixXd a = filled(x, 9, 9);
  const Eigen::FullPivLU<Eigen::MatrixXd> wide(a.topRows(6));
  return digest_of(a.inverse().eval()) + digest_of(wide.matrixLU()) + wide.maxPivot();
}

inline double qr(const Vector& x) {
  const Eigen::MatrixXd a = filled(x, 10, 6);
  const Eigen::HouseholderQR<Eigen::MatrixXd> wide(a.transpose());
  const Eigen::ColPivHouseholderQR<Eigen::MatrixXd> tall(a);
  return digest_of(wide.matrixQR()) + digest_of(Eigen::MatrixXd(wide.householderQ())) + tall.maxPivot() +
         digest_of(tall.solve(filled(x, 10, 9).rightCols(2)).eval());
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
DEFINE_SECOND_ORDER_ENTRY(Factors, cholesky)

// Of a fixed size and in a body, so that the optimiser sees all of the solver's memory.
SG_DIFFERENTIABLE inline double corners_of_exponentials(double t) {
  return sg::map_reduce(sg::range(5), [&](std::size_t i) {
    Eigen::Matrix2d a;
    a(0, 0) = a(1, 1) = 1e-9 * static_cast<double>(i), a(0, 1) = a(1, 0) = t;
    Eigen::SelfAdjointEigenSolver<Eigen::Matrix2d> modes;
    const Eigen::Matrix2d& v = modes.computeDirect(a).eigenvectors();
    return v(0, 0) * v(1, 0) * std::exp(modes.eigenvalues()[0]) + v(0, 1) * v(1, 1) * std::exp(modes.eigenvalues()[1]);
  });
}

enum class Read { determinant, failed_cholesky, failed_pivoted_cholesky, only_whether_it_failed, after_solving };

SG_DIFFERENTIABLE inline double near_failure(const Eigen::MatrixXd& a, Read what) {
  if (what == Read::determinant) return a.determinant();
  if (what == Read::failed_pivoted_cholesky) return Eigen::LDLT<Eigen::MatrixXd, Eigen::Upper>(a).matrixLDLT()(1, 1);
  const Eigen::LLT<Eigen::MatrixXd> factor(a);
  if (what == Read::failed_cholesky) return factor.matrixLLT()(0, 0) - factor.matrixLLT()(1, 0);
  const double solved = what == Read::after_solving ? factor.solve(a).sum() : 0;
  return factor.info() == Eigen::Success ? factor.matrixLLT()(0, 0) + solved : a(1, 0);
}

enum class Of {
  exp,
  exp_less_one,
  sin,
  sqrt,
  sign,
  inverse_or_zero,
  truncated,
  inverse_if_true,
  inverse_if_finite,
  square
};
enum class Form {
  values_only,
  eigenvectors,
  one_set_of_vectors,
  plus_sine,
  singular_values_only,
  singular_vectors,
  left_vectors,
  full_left_vectors,
};

inline double applied(Of f, double x) {
  if (f == Of::inverse_or_zero) return x > 0 ? 1 / x : 0;
  if (f == Of::inverse_if_true) return static_cast<bool>(x) ? 1 / x : 0;
  if (f == Of::inverse_if_finite) return std::isinf(1 / x) ? 0 : 1 / x;
  if (f == Of::square) return x * x;
  if (f == Of::truncated) return x > 1e-6 ? x : 0;
  if (f == Of::sign) return 1;
  return f == Of::sin ? std::sin(x) : f == Of::sqrt ? std::sqrt(x) : std::exp(x) - (f == Of::exp ? 0 : 1);
}

// The entries of a function of the matrix, times those of `w`.
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double spectral(const Eigen::MatrixXd& a, SG_CONST const Eigen::MatrixXd& w,
                                                           Of f, Form form) {
  const auto total = [&](const Eigen::VectorXd& values, const auto& entry) {
    double sum = 0;
    for (int k = 0; k < values.size(); ++k) {
      const double y = applied(f, values[k]);
      if (form == Form::values_only || form == Form::singular_values_only) sum += y;
      else
        for (int i = 0; i < w.size(); ++i) sum += w(i) * entry(i % w.rows(), i / w.rows(), k) * y;
      if (form == Form::plus_sine) sum += entry(0, 1, k) * std::sin(values[k]);
    }
    return sum;
  };
  using Eigen::Index;
  if (form >= Form::singular_values_only) {
    const bool is_full = form == Form::full_left_vectors;
    const unsigned options = (is_full ? Eigen::ComputeFullU : Eigen::ComputeThinU) | Eigen::ComputeThinV;
    const Eigen::JacobiSVD<Eigen::MatrixXd> svd(a, form == Form::singular_values_only ? 0 : options);
    if (is_full) return digest_of(svd.matrixU()) + digest_of(svd.matrixV());
    return total(svd.singularValues(), [&](Index i, Index j, int k) {
      return svd.matrixU()(i, k) * (form == Form::left_vectors ? svd.matrixU()(j, k) : svd.matrixV()(j, k));
    });
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> modes(a, form == Form::values_only ? Eigen::EigenvaluesOnly
                                                                                          : Eigen::ComputeEigenvectors);
  return total(modes.eigenvalues(), [&](Index i, Index j, int k) {
    return modes.eigenvectors()(i, k) * (form == Form::one_set_of_vectors ? 1 : modes.eigenvectors()(j, k));
  });
}

// It has no threshold, so nothing tells a tiny value from zero.
SG_DIFFERENTIABLE inline double matrix_tanh(const Eigen::MatrixXd& a, SG_CONST const Eigen::MatrixXd& w,
                                            double offset) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> modes(a);
  const Eigen::MatrixXd& v = modes.eigenvectors();
  double sum = 0;
  for (int k = 0; k < v.cols(); ++k)
    for (int i = 0; i < w.size(); ++i)
      sum += w(i) * v(i % w.rows(), k) * v(i / w.rows(), k) * std::tanh(modes.eigenvalues()[k] + offset);
  return sum;
}

// 1 / x. The rule for its slope adds to memory that starts as zeros.
inline double reciprocal(double x) {
  return Eigen::LLT<Eigen::MatrixXd>(Eigen::MatrixXd::Constant(1, 1, x)).solve(Eigen::VectorXd::Ones(1))[0];
}
SG_DIFFERENTIABLE inline double slope_of_reciprocal(double x) { return shardgrad::grad<reciprocal>(x); }
