#pragma once

#include "common.h"

#include <Eigen/Sparse>

using Sparse = Eigen::SparseMatrix<double>;

inline Sparse chain(const Vector& x, int n) {
  std::vector<Eigen::Triplet<double>> entries;
  for (int i = 0; i + 1 < n; ++i) {
    const double k = std::exp(x[i % 6]);
    entries.insert(entries.end(), {{i, i, k + 0.1}, {i + 1, i + 1, k}, {i, i + 1, -k}, {i + 1, i, -k}});
  }
  Sparse a(n, n);
  a.setFromTriplets(entries.begin(), entries.end());
  return a;
}

inline Eigen::VectorXd load_with_zeros(const Vector& x, int n) {
  return Eigen::VectorXd::NullaryExpr(
      n, [&](Eigen::Index i) { return i == n / 2 ? 1 : zero_with_slope(x, static_cast<int>(i)); });
}

inline double sparse_products(const Vector& x) {
  Sparse a = chain(x, 8);
  a.coeffRef(0, 5) += x[2];
  const Sparse b = 0.1 * a * Sparse(a.transpose()) + a;
  return digest_of((b * filled(x, 8, 2)).eval()) + digest_of(Eigen::MatrixXd(b)) + std::sin(a.norm());
}

inline double sparse_cholesky(const Vector& x) {
  return digest_of(Eigen::SimplicialLDLT<Sparse>(chain(x, 12)).solve(load_with_zeros(x, 12)).eval());
}

inline double sparse_lu(const Vector& x) {
  Sparse a = chain(x, 12);
  a.coeffRef(1, 7) = 0.1 * x[3];
  a.makeCompressed();
  const Eigen::SparseLU<Sparse> solver(a);
  return digest_of(solver.solve(load_with_zeros(x, 12)).eval());
}

// The first step solves it, so the steps have another derivative than the solution.
inline double conjugate_gradients(const Vector& x) {
  Sparse a = chain(x, 12);
  for (Eigen::Index k = 0; k < a.nonZeros(); ++k) a.valuePtr()[k] = zero_with_slope(x, static_cast<int>(k));
  a.diagonal().array() += 2;
  const Eigen::ConjugateGradient<Sparse> solver(a);
  const Eigen::VectorXd solution = solver.solve(load_with_zeros(x, 12).array().cos().matrix());
  return solver.info() == Eigen::Success ? digest_of(solution) : 0;
}

DEFINE_ENTRY(Sparse, sparse_products)
DEFINE_ENTRY(Sparse, sparse_cholesky)
DEFINE_ENTRY(Sparse, sparse_lu)
DEFINE_SECOND_ORDER_ENTRY(Sparse, conjugate_gradients)

SG_DIFFERENTIABLE inline double through_a_view(double t) {
  Eigen::MatrixXd a = (t + 1) * Eigen::MatrixXd::Identity(2, 2);
  a(0, 1) = t;
  return Sparse(a.sparseView()).sum();
}
