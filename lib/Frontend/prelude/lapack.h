// LAPACK's solvers, in Fortran's form and in LAPACKE's. Those that factor a matrix call the real routine, `original`,
// on a copy of its values, and then add the derivatives.
#pragma once

#include "blas.h"
#include "factors.h"

namespace shardgrad::prelude {
namespace lapack {

using blas::Flag, blas::Order, blas::Size, blas::Step, blas::is_lower, blas::matrix, blas::transposed_if;
using matrices::Dense, matrices::Index, matrices::View;

// The values of a matrix, with the same steps.
template <class T> struct Values : View<T> {
  explicit Values(View<T> a) : View<T>(a) {
    this->data = intrinsic::allocate<T>(a.rows * a.row_step + a.columns * a.column_step + 1);
    this->fill([&](Index i, Index j) { return intrinsic::stop_gradient(a(i, j)); });
  }
  Values(const Values&) = delete;
  Values& operator=(const Values&) = delete;
  ~Values() { intrinsic::deallocate(this->data); }
};

template <class T> View<T> lower_half(Flag part, View<T> a) { return transposed_if(!is_lower(part), a).lower(); }

template <class T> void exchange_rows(View<T> x, const auto* pivots, Index count, bool is_undone) {
  for (Index step = 0; step < count; ++step) {
    const Index k = is_undone ? count - 1 - step : step;
    for (Index j = 0; j < x.columns; ++j) x(k, j) = std::exchange(x(pivots[k] - 1, j), x(k, j));
  }
}

template <class T> void solve_by_cholesky(View<T> l, View<T> x) {
  intrinsic::triangular_solve(x, l);
  intrinsic::triangular_solve(x, l.t());
}

template <class T> void solve_by_lu(View<T> lu, const auto* pivots, bool is_transposed, View<T> x) {
  if (!is_transposed) exchange_rows(x, pivots, x.rows, false);
  intrinsic::triangular_solve(x, is_transposed ? lu.upper().t() : lu.unit_lower());
  intrinsic::triangular_solve(x, is_transposed ? lu.unit_lower().t() : lu.upper());
  if (is_transposed) exchange_rows(x, pivots, x.rows, true);
}

// In the next three, `run` calls the routine for the values at the pointers that it is given, and returns its `info`.

template <class T> Index factor_by_cholesky(View<T> l, const auto& run) {
  const Values<T> plain(l);
  const Index info = run(plain.data);
  if (info < 0) return info;
  const Dense<T> a(l.rows, l.rows);
  a.lower().fill(l);
  l.fill(plain);
  matrices::attach_cholesky(l, a, info == 0);
  return info;
}

template <class T> Index factor_by_lu(View<T> lu, const auto* pivots, const auto& run) {
  const Values<T> plain(lu);
  const Index info = run(plain.data);
  if (info < 0) return info;
  const Dense<T> a(lu.rows, lu.columns, lu);
  exchange_rows(a, pivots, lu.rows < lu.columns ? lu.rows : lu.columns, false);
  lu.fill(plain);
  matrices::attach_lu(lu, a);
  return info;
}

// The rule needs the vectors, so the routine is always asked for them.
template <class T> Index diagonalize(Flag job, Flag part, View<T> a, T* values, const auto& run) {
  const Values<T> plain(lower_half(part, a));
  const Dense<T> plain_values(a.rows, 1);
  const Index info = run(plain.data, plain_values.data);
  if (info < 0) return info;
  const Dense<T> vectors(a.rows, a.rows, View<T>{plain.data, a.rows, a.rows, a.row_step, a.column_step});
  const View<T> column = blas::vector(values, a.rows, 1);
  column.fill(plain_values);
  matrices::attach_eigenpairs(column, vectors, lower_half(part, a), job.is('V', 0), info == 0);
  if (job.is('V', 0)) a.fill(vectors);
  return info;
}

template <auto original, class T> Index potrf(int order, char part, auto n, T* a, auto lda) {
  return factor_by_cholesky(lower_half(part, matrix(order, a, Size(n), Size(n), lda)),
                            [&](T* plain) { return intrinsic::natively<original>(order, part, n, plain, lda); });
}

template <class T> Index potrs(int order, Flag part, Size n, Size count, const T* a, Step lda, T* b, Step ldb) {
  solve_by_cholesky(lower_half(part, matrix(order, a, n, n, lda)), matrix(order, b, n, count, ldb));
  return 0;
}

template <auto original, class T> Index posv(int order, char part, auto n, auto count, T* a, auto lda, T* b, auto ldb) {
  const Values<T> right(matrix(order, b, Size(n), Size(count), ldb));
  const Index info = factor_by_cholesky(lower_half(part, matrix(order, a, Size(n), Size(n), lda)), [&](T* plain) {
    return intrinsic::natively<original>(order, part, n, count, plain, lda, right.data, ldb);
  });
  return info == 0 ? potrs(order, part, n, count, a, lda, b, ldb) : info;
}

template <auto original, class T> Index getrf(int order, auto m, auto n, T* a, auto lda, auto* pivots) {
  return factor_by_lu(matrix(order, a, Size(m), Size(n), lda), pivots,
                      [&](T* plain) { return intrinsic::natively<original>(order, m, n, plain, lda, pivots); });
}

template <class T>
Index getrs(int order, Flag flag, Size n, Size count, const T* a, Step lda, const auto* pivots, T* b, Step ldb) {
  solve_by_lu(matrix(order, a, n, n, lda), pivots, blas::is_transposed(flag), matrix(order, b, n, count, ldb));
  return 0;
}

template <auto original, class T>
Index gesv(int order, auto n, auto count, T* a, auto lda, auto* pivots, T* b, auto ldb) {
  const Values<T> right(matrix(order, b, Size(n), Size(count), ldb));
  const Index info = factor_by_lu(matrix(order, a, Size(n), Size(n), lda), pivots, [&](T* plain) {
    return intrinsic::natively<original>(order, n, count, plain, lda, pivots, right.data, ldb);
  });
  return info == 0 ? getrs(order, 'N', n, count, a, lda, pivots, b, ldb) : info;
}

template <auto original, class T> Index syev(int order, char job, char part, auto n, T* a, auto lda, T* values) {
  return diagonalize(job, part, matrix(order, a, Size(n), Size(n), lda), values, [&](T* plain, T* plain_values) {
    return intrinsic::natively<original>(order, 'V', part, n, plain, lda, plain_values);
  });
}

} // namespace lapack

namespace fortran {

using blas::by_columns, blas::matrix, blas::Size, lapack::lower_half, lapack::Values;

template <auto original, class T> void potrf(auto* part, auto* n, T* a, auto* lda, auto* info, auto... lengths) {
  lapack::factor_by_cholesky(lower_half(part, matrix(by_columns, a, Size(n), Size(n), *lda)), [&](T* plain) {
    return intrinsic::natively<original>(part, n, plain, lda, info, lengths...), *info;
  });
}

template <class T>
void potrs(auto* part, auto* n, auto* count, const T* a, auto* lda, T* b, auto* ldb, auto* info, auto...) {
  *info = lapack::potrs(by_columns, part, n, count, a, lda, b, ldb);
}

template <auto original, class T>
void posv(auto* part, auto* n, auto* count, T* a, auto* lda, T* b, auto* ldb, auto* info, auto... lengths) {
  const Values<T> right(matrix(by_columns, b, Size(n), Size(count), *ldb));
  lapack::factor_by_cholesky(lower_half(part, matrix(by_columns, a, Size(n), Size(n), *lda)), [&](T* plain) {
    return intrinsic::natively<original>(part, n, count, plain, lda, right.data, ldb, info, lengths...), *info;
  });
  if (*info == 0) potrs(part, n, count, a, lda, b, ldb, info);
}

template <auto original, class T> void getrf(auto* m, auto* n, T* a, auto* lda, auto* pivots, auto* info) {
  lapack::factor_by_lu(matrix(by_columns, a, Size(m), Size(n), *lda), pivots,
                       [&](T* plain) { return intrinsic::natively<original>(m, n, plain, lda, pivots, info), *info; });
}

template <class T>
void getrs(auto* flag, auto* n, auto* count, const T* a, auto* lda, const auto* pivots, T* b, auto* ldb, auto* info,
           auto...) {
  *info = lapack::getrs(by_columns, flag, n, count, a, lda, pivots, b, ldb);
}

template <auto original, class T>
void gesv(auto* n, auto* count, T* a, auto* lda, auto* pivots, T* b, auto* ldb, auto* info) {
  const Values<T> right(matrix(by_columns, b, Size(n), Size(count), *ldb));
  lapack::factor_by_lu(matrix(by_columns, a, Size(n), Size(n), *lda), pivots, [&](T* plain) {
    return intrinsic::natively<original>(n, count, plain, lda, pivots, right.data, ldb, info), *info;
  });
  if (*info == 0) getrs("N", n, count, a, lda, pivots, b, ldb, info);
}

// A size of -1 for the workspace only asks how large that should be.
template <auto original, class T>
void syev(auto* job, auto* part, auto* n, T* a, auto* lda, T* values, T* work, auto* size, auto* info,
          auto... lengths) {
  const matrices::Dense<T> own_work(*size > 1 ? *size : 1, 1);
  char with_vectors = 'V';
  const auto run = [&](T* plain, T* plain_values) {
    return intrinsic::natively<original>(&with_vectors, part, n, plain, lda, plain_values, own_work.data, size, info,
                                         lengths...),
           *info;
  };
  if (*size == -1) run(own_work.data, own_work.data);
  else lapack::diagonalize(job, part, matrix(by_columns, a, Size(n), Size(n), *lda), values, run);
  work[0] = own_work(0);
}

} // namespace fortran
} // namespace shardgrad::prelude
