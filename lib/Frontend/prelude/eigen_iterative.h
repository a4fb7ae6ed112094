// Eigen's iterative solvers, through the rule in the runtime.
#pragma once

#include "eigen_products.h"

#include <shardgrad/linalg/iterative.h>

namespace shardgrad::prelude::eigen {

// a x = b  gives  a dx = db - da x.
template <class Solver, class Matrix, class Vector>
SG_PUSHFORWARD_OF(detail::solve_iteratively)
Vector solve_iteratively_pushforward(const Matrix& a, const Vector& b, const Vector& guess, double tolerance,
                                     Index most_iterations, bool, const Matrix& d_a, const Vector& d_b) {
  const Vector x = detail::solve_iteratively<Solver>(a, b, guess, tolerance, most_iterations, true);
  const Vector change = d_b - d_a * x.head(b.size()), zeros = Vector::Zero(b.size());
  Vector result = detail::solve_iteratively<Solver>(a, change, zeros, tolerance, most_iterations, true);
  result.tail(detail::solver_status_size).setZero();
  return result;
}

template <class Solver> struct OpenSolver : Eigen::IterativeSolverBase<Solver> {
  using Base = Eigen::IterativeSolverBase<Solver>;
  using Base::m_error, Base::m_info, Base::m_iterations, Base::matrix;
};

template <class Solver, class Matrix, class B, class X>
void solve_by_rule(const OpenSolver<Solver>& self, const Matrix& a, const B& b, X& x) {
  using Vector = Eigen::VectorX<ScalarOf<Matrix>>;
  Vector guess(x.size());
  for (Index i = 0; i < x.size(); ++i) guess[i] = intrinsic::stop_gradient(x.coeff(i));
  const Vector result = detail::solve_iteratively<Solver>(
      a, Vector(b), guess, intrinsic::stop_gradient(self.tolerance()), self.maxIterations(), false);
  x = result.head(a.cols());
  self.m_iterations = static_cast<Index>(result[a.cols() + detail::solver_iterations]);
  self.m_error = intrinsic::stop_gradient(result[a.cols() + detail::solver_error]);
  self.m_info = static_cast<Eigen::ComputationInfo>(static_cast<int>(result[a.cols() + detail::solver_info]));
}

namespace ConjugateGradient {
template <Plain M, int part, class Preconditioner, class B, class X>
void solve_vector_with_guess_impl(const Eigen::ConjugateGradient<M, part, Preconditioner>* self, const B& b, X& x) {
  const auto& open = *intrinsic::view_as<const OpenSolver<Eigen::ConjugateGradient<M, part, Preconditioner>>>(self);
  if constexpr (part == (Eigen::Lower | Eigen::Upper)) solve_by_rule(open, M(open.matrix()), b, x);
  else solve_by_rule(open, M(open.matrix().template selfadjointView<part>()), b, x);
}
} // namespace ConjugateGradient

namespace BiCGSTAB {
template <Plain M, class Preconditioner, class B, class X>
void solve_vector_with_guess_impl(const Eigen::BiCGSTAB<M, Preconditioner>* self, const B& b, X& x) {
  const auto& open = *intrinsic::view_as<const OpenSolver<Eigen::BiCGSTAB<M, Preconditioner>>>(self);
  solve_by_rule(open, M(open.matrix()), b, x);
}
} // namespace BiCGSTAB

} // namespace shardgrad::prelude::eigen
