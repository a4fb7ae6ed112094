// Each `attach` takes factors that a library computed from the values of a matrix, in the form that Eigen and LAPACK
// both keep them in, and gives them their derivatives.
#pragma once

#include "matrices.h"

namespace shardgrad::prelude::matrices {

template <class T> constexpr T epsilon = sizeof(T) == sizeof(float) ? 0x1p-23 : 0x1p-52;

// Where a library stops after a failure is its own affair.
template <class T> void attach_cholesky(View<T> l, View<T> a, bool has_succeeded) {
  if (has_succeeded) intrinsic::factors<Kind::cholesky>(l, a);
  else attach_no_slopes(l.lower(), a.lower());
}

// `a` has its rows and columns in the order of the pivots. Slopes end at the first that is zero, unless it is the last
// of a square, which a determinant needs.
template <class T> void attach_lu(View<T> packed, View<T> a) {
  const Index m = a.rows, n = a.columns, most = m < n ? m : n;
  Index rank = 0;
  while (rank < most && packed(rank, rank) != 0) ++rank;
  intrinsic::factors<Kind::lu>(packed.block(0, 0, m, rank), a.block(0, 0, m, rank));
  const View<T> rest = packed.block(0, rank, rank, n - rank);
  rest.fill([&](Index i, Index j) { return a(i, rank + j); });
  intrinsic::triangular_solve(rest, packed.block(0, 0, rank, rank).unit_lower());
  if (rank == most) return;
  if (m != n || rank != n - 1) return attach_no_slopes(packed.block(rank, rank, m - rank, n - rank), a);
  T last = a(rank, rank);
  for (Index k = 0; k < rank; ++k) last -= packed(rank, k) * packed(k, rank);
  packed(rank, rank) += last - intrinsic::stop_gradient(last);
}

// Householder reflections, whose vectors are below the diagonal and start with an implied one.
//
// A column that needs no reflection has a coefficient of zero and no vector. But any change to it needs one, so the
// factors jump there. Such a column is taken as a reflection and then a change of sign, which is the same and is
// smooth.
template <class T> class Reflections {
public:
  Reflections(View<T> vectors, View<T> coefficients)
      : coefficients_(coefficients), inverse_t_(vectors.columns, vectors.columns),
        v_(vectors.rows, vectors.columns, [&](Index i, Index j) {
          const bool is_left_out = coefficients(j) == 0 && vectors(i, j) != 0;
          return i > j && !is_left_out ? vectors(i, j) : T(i == j);
        }) {
    intrinsic::matrix_product(inverse_t_.upper(), v_.t(), v_, T(1));
    for (Index j = 0; j < v_.columns; ++j)
      inverse_t_(j, j) = coefficients(j) == 0 ? inverse_t_(j, j) / 2 : 1 / coefficients(j);
  }

  T sign(Index j) const { return coefficients_(j) == 0 ? -1 : 1; }
  // Without the signs, their product is I - v t v'.
  View<T> v() const { return v_; }
  View<T> inverse_t() const { return inverse_t_.upper(); }

  void apply(View<T> x, bool is_transposed) const {
    const auto change_signs = [&] {
      x.block(0, 0, v_.columns, x.columns).fill([&](Index i, Index j) { return sign(i) * x(i, j); });
    };
    if (!is_transposed) change_signs();
    const Dense<T> along(v_.columns, x.columns);
    intrinsic::matrix_product(along, v_.t(), x, T(1));
    intrinsic::triangular_solve(along, is_transposed ? inverse_t().t() : inverse_t());
    intrinsic::matrix_product(x, v_, along, T(-1));
    if (is_transposed) change_signs();
  }

private:
  View<T> coefficients_;
  Dense<T> inverse_t_, v_;
};

// `packed` and `coefficients` get the derivatives of the first `rank` reflections, and the `plain` ones are their
// values. The orthonormal factor q has a rule, and I - q has the LU factors v and t v'.
template <class T>
void attach_qr(View<T> packed, View<T> coefficients, View<T> plain_packed, View<T> plain_coefficients, View<T> a,
               Index rank) {
  const Index m = a.rows;
  const Reflections<T> plain(plain_packed.block(0, 0, m, rank), plain_coefficients);
  const Dense<T> u(rank, rank, [&](Index i, Index j) { return plain.v()(j, i); });
  intrinsic::triangular_solve(u, plain.inverse_t());
  const Dense<T> q(m, rank, [](Index i, Index j) { return T(i == j); });
  intrinsic::matrix_product(q, plain.v(), u, T(-1));
  const Dense<T> r(rank, rank, [&](Index i, Index j) { return i > j ? 0 : plain.sign(i) * plain_packed(i, j); });
  intrinsic::factors<Kind::qr>(q, r, a.block(0, 0, m, rank));

  const Dense<T> difference(m, rank, [&](Index i, Index j) { return T(i == j) - q(i, j); });
  const Dense<T> lu(m, rank, [&](Index i, Index j) { return i > j ? plain_packed(i, j) : u(i, j); });
  intrinsic::factors<Kind::lu>(lu, difference);
  packed.block(0, 0, m, rank).fill([&](Index i, Index j) { return i > j ? lu(i, j) : plain.sign(i) * r(i, j); });
  for (Index j = 0; j < rank; ++j) coefficients(j) = plain_coefficients(j) == 0 ? 0 : lu(j, j);

  if (rank == a.columns) return;
  const Dense<T> rest(m, a.columns - rank, [&](Index i, Index j) { return a(i, rank + j); });
  Reflections<T>(packed.block(0, 0, m, rank), coefficients).apply(rest, true);
  packed.block(0, rank, m, rest.columns).fill([&](Index i, Index j) {
    return i < rank ? rest(i, j) : plain_packed(i, rank + j) + with_no_slope(rest(i, j));
  });
}

template <class T>
void attach_eigenpairs(View<T> values, View<T> vectors, View<T> a, bool has_vectors, bool has_succeeded) {
  if (has_succeeded) intrinsic::factors<Kind::eigenpairs>(has_vectors, values, vectors, a);
  else attach_no_slopes(values, a.lower()), attach_no_slopes(vectors, values);
}

template <class T> void attach_svd(View<T> u, View<T> values, View<T> v, View<T> a, bool has_vectors) {
  intrinsic::factors<Kind::svd>(has_vectors, u.block(0, 0, u.rows, values.rows), values,
                                v.block(0, 0, v.rows, values.rows), a);
  // Of a matrix that is not square, one vector of a zero value is arbitrary. Its change cancels out of the second
  // derivatives of the others, and leaves only rounding.
  constexpr T nearly_zero = sizeof(T) == sizeof(float) ? T(2e-5) : T(1e-11);
  const Index last = values.rows - 1;
  if (!has_vectors || a.rows == a.columns || last < 0 || intrinsic::derivative_order() < 2 ||
      values(last) > nearly_zero * values(0))
    return;
  const View<T> longer = a.rows > a.columns ? u : v;
  attach_no_slopes(longer.block(0, 0, longer.rows, values.rows), a);
}

} // namespace shardgrad::prelude::matrices
