// Eigen's decompositions. The real library computes each from the values alone, and a rule adds the derivatives.
// Small Cholesky and LU decompositions are lowered from their source instead.
#pragma once

#include "eigen_products.h"
#include "factors.h"

namespace shardgrad::detail {
// As <shardgrad/ad/native.h> has them.
template <class Solver, class Matrix, class... Options> Solver decompose(const Matrix& matrix, Options... options);
template <class Solver, class Matrix> Solver decompose_directly(const Matrix& matrix, int options);
} // namespace shardgrad::detail

namespace shardgrad::prelude::eigen {

template <class X>
concept Large = Plain<X> && !Small<X>;

template <class Matrix, class T> Matrix values_of(View<T> a) {
  Matrix values;
  values.resize(a.rows, a.columns);
  view(values).fill([&](Index i, Index j) { return intrinsic::stop_gradient(a(i, j)); });
  return values;
}

// The real library's own assertions would end the process, where --check-indices makes these throw.
template <class Solver> void assert_shape([[maybe_unused]] Index rows, [[maybe_unused]] Index columns) {
  constexpr bool reveals_rank = requires(Solver s) { s.rank(); }, is_qr = requires(Solver s) { s.hCoeffs(); };
  if constexpr (!reveals_rank && !is_qr) {
    eigen_assert(rows == columns);
  }
  if constexpr (reveals_rank || requires(Solver s) { s.eigenvalues(); }) {
    eigen_assert(columns > 0);
  }
  if constexpr (requires(Solver s) { s.singularValues(); }) {
    eigen_assert(rows > 0);
  }
}

template <class Solver, class T, class... Options> Solver decomposed(View<T> a, Options... options) {
  assert_shape<Solver>(a.rows, a.columns);
  return detail::decompose<Solver>(values_of<typename Solver::MatrixType>(a), options...);
}

// The same for one that may have been given a threshold before.
template <class Solver> void assign_keeping_threshold(Solver* self, const Solver& plain) {
  struct Open : Solver {
    using Solver::m_prescribedThreshold, Solver::m_usePrescribedThreshold;
  };
  Open& open = *intrinsic::view_as<Open>(self);
  const bool has_threshold = open.m_usePrescribedThreshold;
  const auto threshold = has_threshold ? open.m_prescribedThreshold : 0;
  *self = plain;
  if (has_threshold) self->setThreshold(threshold);
}

// The largest of `count` sizes, of which only that one needs its derivative.
template <class Size> auto largest_of(Index count, const Size& size) {
  Index best = 0;
  decltype(size(0)) most = 0;
  for (Index k = 0; k < count; ++k)
    if (const auto each = intrinsic::stop_gradient(size(k)); each > most) best = k, most = each;
  return count > 0 ? size(best) : 0;
}

// rcond() divides by this norm, which the solver keeps.
template <class Solver, class Entry> void attach_norm(Solver* self, const Entry& entry) {
  struct Open : Solver {
    using Solver::m_l1_norm;
  };
  intrinsic::view_as<Open>(self)->m_l1_norm = largest_of(self->cols(), [&](Index j) {
    typename Solver::RealScalar sum = 0;
    for (Index i = 0; i < self->rows(); ++i) sum += std::fabs(entry(i, j));
    return sum;
  });
}

template <class Solver, class T> void attach_largest_pivot(Solver* self, View<T> packed) {
  struct Open : Solver {
    using Solver::m_maxpivot;
  };
  intrinsic::view_as<Open>(self)->m_maxpivot =
      largest_of(std::min(packed.rows, packed.columns), [&](Index k) { return std::fabs(packed(k, k)); });
}

#ifdef EIGEN_CHOLESKY_MODULE_H
template <int part, class X> auto lower_of(const X& x) { return part == Eigen::Lower ? view(x) : view(x).t(); }

namespace LLT {
template <Large M, int part, class Input>
Eigen::LLT<M, part>& compute(Eigen::LLT<M, part>* self, const Eigen::EigenBase<Input>& input) {
  struct Open : Eigen::LLT<M, part> {
    using Eigen::LLT<M, part>::m_info, Eigen::LLT<M, part>::m_isInitialized, Eigen::LLT<M, part>::m_matrix;
  };
  const auto& matrix = stored_as<M>(input.derived());
  const auto plain = decomposed<Eigen::LLT<M, part>>(view(matrix));
  Open& open = *intrinsic::view_as<Open>(self);
  open.m_matrix.resize(matrix.rows(), matrix.cols());
  open.m_info = plain.info();
  open.m_isInitialized = true;
  const auto a = lower_of<part>(matrix), l = lower_of<part>(open.m_matrix);
  attach_norm(self, [&](Index i, Index j) { return a(std::max(i, j), std::min(i, j)); });
  l.lower().fill(lower_of<part>(plain.matrixLLT()));
  l.triangle(false, true).fill(a);
  matrices::attach_cholesky(l, a, open.m_info == Eigen::Success);
  return *self;
}
} // namespace LLT

namespace LDLT {
// It is the LU decomposition whose u is d l'.
template <Large M, int part, class Input>
Eigen::LDLT<M, part>& compute(Eigen::LDLT<M, part>* self, const Eigen::EigenBase<Input>& input) {
  const auto& matrix = stored_as<M>(input.derived());
  const auto plain = decomposed<Eigen::LDLT<M, part>>(view(matrix));
  const auto a = lower_of<part>(matrix), l = lower_of<part>(plain.matrixLDLT());
  const Index n = a.rows;
  const matrices::Dense<Index> order(n, 1, [](Index i, Index) { return i; });
  for (Index k = 0; k < n; ++k) std::swap(order(k), order(plain.transpositionsP().coeff(k)));
  const matrices::Dense<ScalarOf<M>> permuted(
      n, n, [&](Index i, Index j) { return order(i) > order(j) ? a(order(i), order(j)) : a(order(j), order(i)); });
  const matrices::Dense<ScalarOf<M>> packed(n, n,
                                            [&](Index i, Index j) { return i < j ? l(i, i) * l(j, i) : l(i, j); });
  matrices::attach_lu(packed, permuted);
  *self = plain;
  attach_norm(self, permuted);
  lower_of<part>(self->matrixLDLT()).fill([&](Index i, Index j) { return i < j ? a(i, j) : packed(i, j); });
  return *self;
}
} // namespace LDLT
#endif

#ifdef EIGEN_LU_MODULE_H
// Before the decomposition, it holds the matrix. `column` gives the one that goes to each place.
template <class Solver, class Column> void decompose_by_lu(Solver* self, const Column& column) {
  struct Open : Solver {
    using Solver::m_lu;
  };
  const auto a = view(intrinsic::view_as<Open>(self)->m_lu);
  const auto plain = decomposed<Solver>(a);
  const matrices::Dense<ScalarOf<Solver>> permuted(a.rows, a.columns);
  a.for_each([&](Index i, Index j) { permuted(plain.permutationP().indices().coeff(i), j) = a(i, column(plain, j)); });
  if constexpr (requires { self->threshold(); }) assign_keeping_threshold(self, plain);
  else *self = plain;
  attach_norm(self, permuted);
  matrices::attach_lu(view(self->matrixLU()), permuted);
}

namespace PartialPivLU {
template <Large M> void compute(Eigen::PartialPivLU<M>* self) {
  decompose_by_lu(self, [](const auto&, Index j) { return j; });
}
} // namespace PartialPivLU

namespace FullPivLU {
template <Large M> void computeInPlace(Eigen::FullPivLU<M>* self) {
  decompose_by_lu(self, [](const auto& plain, Index j) { return plain.permutationQ().indices().coeff(j); });
  attach_largest_pivot(self, view(self->matrixLU()));
}
} // namespace FullPivLU
#endif

#ifdef EIGEN_QR_MODULE_H
// The matrix that is decomposed in place, before that.
template <class Solver> auto matrix_of(Solver* self) {
  struct Open : Solver {
    using Solver::m_qr;
  };
  return view(intrinsic::view_as<Open>(self)->m_qr);
}

template <class X> auto column_of(const X& x) { return X::ColsAtCompileTime == 1 ? view(x) : view(x).t(); }

template <class T, class Solver> matrices::Dense<T> in_order_of_pivots(View<T> a, const Solver& plain) {
  return {a.rows, a.columns, [&](Index i, Index j) { return a(i, plain.colsPermutation().indices().coeff(j)); }};
}

template <class Solver, class T> void attach_qr(const Solver* self, const Solver& plain, View<T> a, Index rank) {
  matrices::attach_qr(view(self->matrixQR()), column_of(self->hCoeffs()), view(plain.matrixQR()),
                      column_of(plain.hCoeffs()), a, rank);
}

namespace HouseholderQR {
template <Plain M> void computeInPlace(Eigen::HouseholderQR<M>* self) {
  const auto matrix = matrix_of(self);
  const matrices::Dense<ScalarOf<M>> a(matrix.rows, matrix.columns, matrix);
  const auto plain = decomposed<Eigen::HouseholderQR<M>>(matrix);
  Index rank = 0;
  while (rank < plain.hCoeffs().size() && plain.matrixQR().coeff(rank, rank) != 0) ++rank;
  *self = plain;
  attach_qr(self, plain, a, rank);
}
} // namespace HouseholderQR

namespace ColPivHouseholderQR {
template <Plain M> void computeInPlace(Eigen::ColPivHouseholderQR<M>* self) {
  const auto a = matrix_of(self);
  const auto plain = decomposed<Eigen::ColPivHouseholderQR<M>>(a);
  const auto permuted = in_order_of_pivots(a, plain);
  assign_keeping_threshold(self, plain);
  attach_qr(self, plain, permuted, plain.nonzeroPivots());
  attach_largest_pivot(self, view(self->matrixQR()));
}
} // namespace ColPivHouseholderQR
#endif

#ifdef EIGEN_EIGENVALUES_MODULE_H
namespace SelfAdjointEigenSolver {

template <class M> using Solver = Eigen::SelfAdjointEigenSolver<M>;

template <class M> Solver<M>& take(Solver<M>* self, const Solver<M>& plain, View<ScalarOf<M>> a, int options) {
  *self = plain;
  matrices::attach_eigenpairs(view(self->eigenvalues()), view(self->eigenvectors()), a,
                              (options & Eigen::ComputeEigenvectors) != 0, self->info() == Eigen::Success);
  return *self;
}

template <Plain M, class Input> Solver<M>& compute(Solver<M>* self, const Eigen::EigenBase<Input>& input, int options) {
  const auto& a = stored_as<M>(input.derived());
  return take(self, decomposed<Solver<M>>(view(a), int{Eigen::ComputeEigenvectors}), view(a), options);
}

template <Plain M> Solver<M>& computeDirect(Solver<M>* self, const M& a, int options) {
  return take(self, detail::decompose_directly<Solver<M>>(values_of<M>(view(a)), Eigen::ComputeEigenvectors), view(a),
              options);
}

} // namespace SelfAdjointEigenSolver
#endif

#ifdef EIGEN_SVD_MODULE_H
// The columns of `u` beyond those of the tall `a` may be any basis of what is left. Eigen mostly takes that of a
// pivoted QR decomposition, and so they get its derivatives. One column has no freedom but its sign.
template <class T> void attach_rest(View<T> u, View<T> a) {
  const auto qr = decomposed<Eigen::ColPivHouseholderQR<Eigen::MatrixX<T>>>(a);
  const matrices::Dense<T> packed(a.rows, a.columns, view(qr.matrixQR())),
      coefficients(a.columns, 1, view(qr.hCoeffs()));
  matrices::attach_qr(packed, coefficients, view(qr.matrixQR()), view(qr.hCoeffs()), in_order_of_pivots(a, qr),
                      qr.nonzeroPivots());
  const matrices::Dense<T> basis(a.rows, a.rows - a.columns, [&](Index i, Index j) { return T(i == a.columns + j); });
  matrices::Reflections<T>(packed, coefficients).apply(basis, false);
  for (Index j = 0; j < basis.columns; ++j) {
    T cosine = 0;
    for (Index i = 0; i < a.rows; ++i) cosine += intrinsic::stop_gradient(basis(i, j) * u(i, a.columns + j));
    const bool is_same =
        1 - std::fabs(cosine) < 1000 * std::numeric_limits<T>::epsilon() && qr.nonzeroPivots() == a.columns;
    for (Index i = 0; i < a.rows; ++i)
      u(i, a.columns + j) += is_same ? cosine * (basis(i, j) - intrinsic::stop_gradient(basis(i, j)))
                                     : matrices::with_no_slope(basis(i, j));
  }
}

// The rule needs both sets of vectors, which `Helper` computes.
template <class Helper, class Solver, class T>
Solver& compute_svd(Solver* self, View<T> a, unsigned options, bool allows_thin) {
  using Base = Eigen::SVDBase<Solver>;
  struct Open : Base {
    using Base::allocate, Base::m_info, Base::m_isAllocated, Base::m_isInitialized, Base::m_matrixU, Base::m_matrixV,
        Base::m_nonzeroSingularValues, Base::m_singularValues;
  };
  Open& open = *intrinsic::view_as<Open>(static_cast<Base*>(self));
  open.allocate(a.rows, a.columns, options);
  const unsigned left = self->computeU() ? 0 : allows_thin ? Eigen::ComputeThinU : Eigen::ComputeFullU;
  const unsigned right = self->computeV() ? 0 : allows_thin ? Eigen::ComputeThinV : Eigen::ComputeFullV;
  const auto plain = decomposed<Helper>(a, options | left | right);
  open.m_info = plain.info();
  open.m_isInitialized = true;
  open.m_isAllocated = false; // the derived class has no workspace
  if (plain.info() != Eigen::Success) return *self;
  open.m_nonzeroSingularValues = plain.nonzeroSingularValues();
  const matrices::Dense<T> u(a.rows, plain.matrixU().cols(), view(plain.matrixU()));
  const matrices::Dense<T> v(a.columns, plain.matrixV().cols(), view(plain.matrixV()));
  const View<T> values = {open.m_singularValues.data(), plain.singularValues().size(), 1, 1, 0};
  values.fill([&](Index i, Index) { return plain.singularValues().coeff(i); });
  matrices::attach_svd(u, values, v, a, self->computeU() || self->computeV());
  if ((options & Eigen::ComputeFullU) != 0 && a.rows > a.columns) attach_rest(u, a);
  if ((options & Eigen::ComputeFullV) != 0 && a.columns > a.rows) attach_rest(v, a.t());
  if (self->computeU()) view(open.m_matrixU).fill(u);
  if (self->computeV()) view(open.m_matrixV).fill(v);
  return *self;
}

// Eigen has thin vectors only with a dynamic number of columns.
template <class M>
using WithThinVectors = std::conditional_t<M::SizeAtCompileTime == Eigen::Dynamic, Eigen::MatrixX<ScalarOf<M>>, M>;

namespace JacobiSVD {
template <Plain M, int qr>
Eigen::JacobiSVD<M, qr>& compute(Eigen::JacobiSVD<M, qr>* self, const M& a, unsigned options) {
  return compute_svd<Eigen::JacobiSVD<WithThinVectors<M>, qr>>(self, view(a), options,
                                                               M::SizeAtCompileTime == Eigen::Dynamic &&
                                                                   qr != Eigen::FullPivHouseholderQRPreconditioner);
}
} // namespace JacobiSVD

namespace BDCSVD {
template <Plain M> Eigen::BDCSVD<M>& compute(Eigen::BDCSVD<M>* self, const M& a, unsigned options) {
  return compute_svd<Eigen::BDCSVD<WithThinVectors<M>>>(self, view(a), options, M::SizeAtCompileTime == Eigen::Dynamic);
}
} // namespace BDCSVD
#endif

} // namespace shardgrad::prelude::eigen
