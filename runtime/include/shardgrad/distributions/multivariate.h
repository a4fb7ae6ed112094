// Distributions that have a covariance or a correlation matrix.
#pragma once

#include <shardgrad/distributions/constants.h>

namespace shardgrad::prelude::statistics {

template <class Matrix> Reals cholesky_factor_of(const Check& check, const Matrix& matrix) {
  check.shape(is_square(matrix), "the matrix must be square");
  const std::size_t side = side_of(matrix);
  Reals factor(side * side);
  for (std::size_t i = 0; i < side; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double below = entry(matrix, i, j), above = entry(matrix, j, i);
      check.that(std::fabs(below - above) <= 1e-8 * std::fmax(std::fabs(below), 1.0),
                 "the difference between two mirrored entries of the matrix", below - above, "0");
      // Both are read so that the gradient is symmetric too.
      double rest = (below + above) / 2;
      for (std::size_t k = 0; k < j; ++k) rest -= factor[i * side + k] * factor[j * side + k];
      if (j == i) check.that(rest > 0, "a pivot", rest, "positive, as those of a positive definite matrix are");
      factor[i * side + j] = j == i ? std::sqrt(rest) : rest / factor[j * side + j];
    }
  }
  return factor;
}

/// This gives 0 for a matrix that is not square, so that it can come before the checks and leave a body.
template <class Matrix> double log_diagonal_product(const Matrix& factor) {
  const std::size_t side = is_square(factor) ? side_of(factor) : 0;
  double sum = 0;
  for (std::size_t i = 0; i < side; ++i) sum += std::log(entry(factor, i, i));
  return sum;
}

/// The squared length of L^-1 (y - mu).
template <Sequence Y, Sequence Mu, class Matrix>
double squared_distance(const Check& check, const Y& y, const Mu& mu, const Matrix& factor) {
  const std::size_t side = side_of(factor);
  check.cholesky_factor(factor).shape(length(y) == side && length(mu) == side, "y, mu and the matrix must agree");
  Reals whitened(side);
  double sum = 0;
  for (std::size_t i = 0; i < side; ++i) {
    check.finite("an entry of y", y[i]).finite("an entry of mu", mu[i]);
    double rest = static_cast<double>(y[i]) - mu[i];
    for (std::size_t j = 0; j < i; ++j) rest -= entry(factor, i, j) * whitened[j];
    whitened[i] = rest / entry(factor, i, i);
    sum += whitened[i] * whitened[i];
  }
  return sum;
}

/// The log of det(L L')^(eta - 1), over its integral on the correlation matrices of that size.
template <class Matrix> double log_lkj_density(const Check& check, const Matrix& factor, double eta) {
  const std::size_t side = side_of(factor);
  double sum = 2 * (eta - 1) * log_diagonal_product(factor);
  for (std::size_t k = 1; k < side; ++k) {
    const double pairs = static_cast<double>(k);
    sum -= pairs * lbeta(0.5, eta + (pairs - 1) / 2);
  }
  check.positive("eta", eta).cholesky_factor(factor);
  return sum;
}

inline namespace exported {

template <Sequence Y = Reals, Sequence Mu = Reals, class Matrix = Reals>
double multi_normal_cholesky_lpdf(const Y& y, const Mu& mu, const Matrix& L) {
  const double constant = -static_cast<double>(side_of(L)) * log_root_two_pi - log_diagonal_product(L);
  return constant - 0.5 * squared_distance(Check("multi_normal"), y, mu, L);
}

template <Sequence Y = Reals, Sequence Mu = Reals, class Matrix = Reals>
double multi_normal_lpdf(const Y& y, const Mu& mu, const Matrix& Sigma) {
  return multi_normal_cholesky_lpdf(y, mu, cholesky_factor_of(Check("multi_normal"), Sigma));
}

template <Sequence Y = Reals, Sequence Mu = Reals, class Matrix = Reals>
double multi_student_t_cholesky_lpdf(const Y& y, double nu, const Mu& mu, const Matrix& L) {
  const double half = static_cast<double>(side_of(L)) / 2;
  const double constant = std::lgamma(half) - lbeta(nu / 2, half) - half * std::log(nu * pi) - log_diagonal_product(L);
  const Check check("multi_student_t");
  check.positive("nu", nu).shape(half > 0, "y must not be empty");
  return constant - (nu / 2 + half) * std::log1p(squared_distance(check, y, mu, L) / nu);
}

template <Sequence Y = Reals, Sequence Mu = Reals, class Matrix = Reals>
double multi_student_t_lpdf(const Y& y, double nu, const Mu& mu, const Matrix& Sigma) {
  return multi_student_t_cholesky_lpdf(y, nu, mu, cholesky_factor_of(Check("multi_student_t"), Sigma));
}

template <class Matrix = Reals> double lkj_corr_lpdf(const Matrix& Omega, double eta) {
  const Check check("lkj_corr");
  const Reals factor = cholesky_factor_of(check, Omega);
  for (std::size_t i = 0; i < side_of(Omega); ++i)
    check.that(std::fabs(entry(Omega, i, i) - 1) <= 1e-8, "an entry on the diagonal", entry(Omega, i, i), "1");
  return log_lkj_density(check, factor, eta);
}

template <class Matrix = Reals> double lkj_corr_cholesky_lpdf(const Matrix& L, double eta) {
  double sum = log_lkj_density(Check("lkj_corr_cholesky"), L, eta);
  // The Jacobian of L L'.
  const std::size_t side = side_of(L);
  for (std::size_t i = 1; i < side; ++i) sum += static_cast<double>(side - 1 - i) * std::log(entry(L, i, i));
  return sum;
}

} // namespace exported

} // namespace shardgrad::prelude::statistics
