// Eigen's iterative solvers, with the derivative of the solution and not that of the steps. The steps may end at once,
// as they do for a right-hand side of zeros, and then have no derivative at all.
#pragma once

#include <shardgrad/annotations.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <stdexcept>

namespace shardgrad::detail {

/// What follows the solution in the result of `solve_iteratively`.
enum SolverStatus { solver_iterations, solver_error, solver_info, solver_status_size };

template <class Solver, class Matrix, class Vector>
Vector solve_iteratively(const Matrix& a, const Vector& b, SG_CONST const Vector& guess, SG_CONST double tolerance,
                         std::ptrdiff_t most_iterations, bool must_converge) {
  using Real = typename Vector::Scalar;
  Solver solver(a);
  solver.setTolerance(static_cast<Real>(tolerance)).setMaxIterations(most_iterations);
  Vector result(b.size() + solver_status_size);
  result.head(b.size()) = solver.solveWithGuess(b, guess);
  result.tail(solver_status_size) << static_cast<Real>(solver.iterations()), solver.error(),
      static_cast<Real>(solver.info());
  if (must_converge && solver.error() > std::max(solver.tolerance(), std::sqrt(std::numeric_limits<Real>::epsilon())))
    throw std::runtime_error(
        "shardgrad: an iterative solver did not converge, so its solution has no derivative; allow it more iterations");
  return result;
}

template <class Solver, class Matrix, class Vector>
SG_PULLBACK_OF(solve_iteratively)
void solve_iteratively_pullback(const Matrix& a, const Vector& b, const Vector& guess, double tolerance,
                                std::ptrdiff_t most_iterations, bool /*must_converge*/, const Vector& d_result,
                                Matrix& d_a, Vector& d_b) {
  const Vector zeros = Vector::Zero(b.size());
  const Vector x = solve_iteratively<Solver>(a, b, guess, tolerance, most_iterations, true);
  const Vector adjoint = solve_iteratively<Solver, Matrix, Vector>(a.transpose(), d_result.head(b.size()), zeros,
                                                                   tolerance, most_iterations, true);
  d_b += adjoint.head(b.size());
  for (std::ptrdiff_t line = 0; line < a.outerSize(); ++line)
    for (typename Matrix::InnerIterator entry(a, line); entry; ++entry)
      d_a.coeffRef(entry.row(), entry.col()) -= adjoint[entry.row()] * x[entry.col()];
}

} // namespace shardgrad::detail
