// What the replacements for Eigen, BLAS and LAPACK have in common: views of matrices, and the ops on them.
#pragma once

#include "intrinsics.h"

namespace shardgrad::prelude {
namespace matrices {

using Index = std::ptrdiff_t;
enum : Index { all_diagonals = Index{1} << 40 };

// As lib/Ops/Matrix.h has it.
template <class T> struct View {
  T* data;
  Index rows, columns, row_step, column_step;
  Index below = all_diagonals, above = all_diagonals;

  T& operator()(Index i, Index j = 0) const { return data[i * row_step + j * column_step]; }
  View t() const { return {data, columns, rows, column_step, row_step, above, below}; }
  View block(Index i, Index j, Index height, Index width) const {
    return {&(*this)(i, j), height, width, row_step, column_step};
  }
  View band(Index lower, Index upper) const { return {data, rows, columns, row_step, column_step, lower, upper}; }
  // Without its diagonal, if that is taken as ones.
  View triangle(bool is_lower, bool is_unit = false) const {
    const Index edge = is_unit ? -1 : 0;
    return band(is_lower ? Index{all_diagonals} : edge, is_lower ? edge : Index{all_diagonals});
  }
  View lower() const { return triangle(true); }
  View upper() const { return triangle(false); }
  View unit_lower() const { return triangle(true, true); }

  template <class Visit> void for_each(const Visit& visit) const {
    for (Index j = 0; j < columns; ++j) {
      const Index first = above == all_diagonals || j < above ? 0 : j - above;
      const Index end = below == all_diagonals || j + below >= rows ? rows : j + below + 1;
      for (Index i = first; i < end; ++i) visit(i, j);
    }
  }
  template <class Entry> void fill(const Entry& entry) const {
    for_each([&](Index i, Index j) { (*this)(i, j) = entry(i, j); });
  }
};

// Zeros at first.
template <class T> struct Dense : View<T> {
  Dense(Index rows, Index columns) : Dense(rows, columns, [](Index, Index) { return T(0); }) {}
  template <class Entry>
  Dense(Index rows, Index columns, const Entry& entry)
      : View<T>{intrinsic::allocate<T>(rows * columns), rows, columns, 1, rows} {
    this->fill(entry);
  }
  Dense(const Dense&) = delete;
  Dense& operator=(const Dense&) = delete;
  ~Dense() { intrinsic::deallocate(this->data); }
};

// As FactorKind in lib/Ops/MatrixOps.h.
enum class Kind { cholesky, lu, qr, eigenpairs, svd };

} // namespace matrices

namespace intrinsic {
template <class T>
void matrix_product(matrices::View<T> target, matrices::View<T> left, matrices::View<T> right, T factor);
template <class T> void triangular_solve(matrices::View<T> x, matrices::View<T> triangle);
template <matrices::Kind kind, class... T> void factors(matrices::View<T>... outputs_and_input);
template <matrices::Kind kind, class... T> void factors(bool has_vectors, matrices::View<T>... outputs_and_input);
// target(i, j) += left(i, j) * right(i, j), where steps may be zero. A tile can run this one.
template <class T> void contract(matrices::View<T> target, matrices::View<T> left, matrices::View<T> right);
} // namespace intrinsic

namespace matrices {

// Far below any rounding error, though its square and its inverse are finite and not zero.
template <class T> constexpr T almost_zero = sizeof(T) == sizeof(float) ? 0x1p-60 : 0x1p-300;

// Zero, with an infinite slope. So a derivative that would pass this way is not finite, and is not silently lost.
template <class T> T with_no_slope(T x) { return __builtin_sqrt(x - intrinsic::stop_gradient(x)); }

// For a `target` that a library computed from `source` in a way that has no rule. Each entry of either has an infinite
// slope of its own, so that neither tangents nor cotangents can cancel.
template <class T> void attach_no_slopes(View<T> target, View<T> source) {
  T zero = 0;
  source.for_each([&](Index i, Index j) { zero += with_no_slope(source(i, j)); });
  target.for_each([&](Index i, Index j) { target(i, j) += with_no_slope(zero + target(i, j)); });
}

// y += a * x, for columns x and y and a matrix with no band.
template <class T> void add_applied(View<T> y, View<T> a, View<T> x) {
  intrinsic::contract<T>({y.data, a.rows, a.columns, y.row_step, 0}, a, {x.data, a.rows, a.columns, 0, x.row_step});
}

// The next two are target += factor * a * b, where a is stored as a triangle.
template <class T> void add_symmetric_product(View<T> target, T factor, View<T> a, bool is_lower, View<T> b) {
  intrinsic::matrix_product(target, a.triangle(is_lower), b, factor);
  intrinsic::matrix_product(target, a.triangle(is_lower, true).t(), b, factor);
}

template <class T>
void add_triangular_product(View<T> target, T factor, View<T> a, bool is_lower, bool is_unit, View<T> b) {
  intrinsic::matrix_product(target, a.triangle(is_lower, is_unit), b, factor);
  if (!is_unit) return;
  target.block(0, 0, a.rows < a.columns ? a.rows : a.columns, b.columns).for_each([&](Index i, Index j) {
    target(i, j) += factor * b(i, j);
  });
}

} // namespace matrices
} // namespace shardgrad::prelude
