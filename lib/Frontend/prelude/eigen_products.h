// Eigen's products and triangular solves, as matrix ops. It writes those of small fixed sizes as plain loops itself.
#pragma once

#include "matrices.h"

#include <concepts>

namespace shardgrad::prelude::eigen {

using matrices::Index, matrices::View;

template <class X> using ScalarOf = typename X::Scalar;
template <class... X>
concept Real = ((std::is_same_v<ScalarOf<X>, double> && ...) || (std::is_same_v<ScalarOf<X>, float> && ...));
template <class X>
concept Stored = (Eigen::internal::traits<X>::Flags & Eigen::DirectAccessBit) != 0;
template <class X>
concept Plain = Real<X> && std::is_same_v<X, typename X::PlainObject>;
// As loops, these can run in a tile.
template <class X>
concept Small = X::MaxRowsAtCompileTime > 0 && X::MaxRowsAtCompileTime <= 8 && X::MaxColsAtCompileTime > 0 &&
                X::MaxColsAtCompileTime <= 8;

template <Stored X> View<ScalarOf<X>> view(const X& x) {
  return {const_cast<ScalarOf<X>*>(x.data()), x.rows(), x.cols(), x.rowStride(), x.colStride()};
}

template <class Copy, class X> decltype(auto) stored_as(const X& x) {
  if constexpr (Stored<X>) return x;
  else return Copy(x);
}
template <class X> decltype(auto) stored(const X& x) { return stored_as<typename X::PlainObject>(x); }

// Calls `change` with a view of the entries of `x`, or of a copy that is then assigned to it.
template <class X, class Change> void in_place(X& x, const Change& change) {
  if constexpr (Stored<X>) {
    change(view(x));
  } else {
    typename X::PlainObject copy(x);
    change(view(copy));
    x = copy;
  }
}

template <class Shape>
concept DenseOrTriangle = std::is_same_v<Shape, Eigen::DenseShape> || std::is_same_v<Shape, Eigen::TriangularShape> ||
                          std::is_same_v<Shape, Eigen::SelfAdjointShape>;

// target += factor * a * b, where `a` is a triangular or a self-adjoint view, or its transpose.
template <class T, class A>
void add_product_with_triangle(View<T> target, T factor, const A& a, bool is_transposed, View<T> b) {
  const auto& entries = stored(a.nestedExpression());
  const View<T> whole = is_transposed ? view(entries).t() : view(entries);
  const bool is_lower = ((A::Mode & Eigen::Lower) != 0) != is_transposed;
  if constexpr ((A::Mode & Eigen::SelfAdjoint) != 0)
    matrices::add_symmetric_product(target, factor, whole, is_lower, b);
  else if constexpr ((A::Mode & Eigen::ZeroDiag) != 0)
    intrinsic::matrix_product(target, whole.triangle(is_lower, true), b, factor);
  else matrices::add_triangular_product(target, factor, whole, is_lower, (A::Mode & Eigen::UnitDiag) != 0, b);
}

namespace generic_product_impl {

template <class A, class B, class ShapeA, class ShapeB, int kind>
using Of = Eigen::internal::generic_product_impl<A, B, ShapeA, ShapeB, kind>;
template <class A, class B, int kind> using OfDense = Of<A, B, Eigen::DenseShape, Eigen::DenseShape, kind>;

template <class A, class B, class C>
  requires Real<A, B, C>
void scaleAndAddTo(OfDense<A, B, Eigen::GemmProduct>*, C& c, const A& a, const B& b, const ScalarOf<C>& factor) {
  const auto& left = stored(a);
  const auto& right = stored(b);
  in_place(c, [&](auto target) { intrinsic::matrix_product(target, view(left), view(right), factor); });
}

template <class A, class B, class C>
  requires Real<A, B, C>
void addTo(OfDense<A, B, Eigen::GemmProduct>* kind, C& c, const A& a, const B& b) {
  scaleAndAddTo(kind, c, a, b, 1);
}

template <class A, class B, class C>
  requires Real<A, B, C>
void subTo(OfDense<A, B, Eigen::GemmProduct>* kind, C& c, const A& a, const B& b) {
  scaleAndAddTo(kind, c, a, b, -1);
}

template <class A, class B, class C>
  requires Real<A, B, C>
void evalTo(OfDense<A, B, Eigen::GemmProduct>* kind, C& c, const A& a, const B& b) {
  c.setZero();
  scaleAndAddTo(kind, c, a, b, 1);
}

template <class A, class B, class C>
  requires Real<A, B, C>
void scaleAndAddTo(OfDense<A, B, Eigen::GemvProduct>*, C& c, const A& a, const B& b, const ScalarOf<C>& factor) {
  const auto& left = stored(a);
  const auto& right = stored(b);
  const matrices::Dense<ScalarOf<C>> product(c.size(), 1);
  if constexpr (B::ColsAtCompileTime == 1) {
    matrices::add_applied(product, view(left), view(right));
    for (Index i = 0; i < product.rows; ++i) c.coeffRef(i, 0) += factor * product(i);
  } else {
    matrices::add_applied(product, view(right).t(), view(left).t());
    for (Index i = 0; i < product.rows; ++i) c.coeffRef(0, i) += factor * product(i);
  }
}

template <class A, class B, DenseOrTriangle Shape, int kind, class C>
  requires Real<A, B, C> && (!std::is_same_v<Shape, Eigen::DenseShape>)
void scaleAndAddTo(Of<A, B, Shape, Eigen::DenseShape, kind>*, C& c, const A& a, const B& b, const ScalarOf<C>& factor) {
  const auto& right = stored(b);
  in_place(c, [&](auto target) { add_product_with_triangle(target, factor, a, false, view(right)); });
}

template <class A, class B, DenseOrTriangle Shape, int kind, class C>
  requires Real<A, B, C> && (!std::is_same_v<Shape, Eigen::DenseShape>)
void scaleAndAddTo(Of<A, B, Eigen::DenseShape, Shape, kind>*, C& c, const A& a, const B& b, const ScalarOf<C>& factor) {
  const auto& left = stored(a);
  in_place(c, [&](auto target) { add_product_with_triangle(target.t(), factor, b, true, view(left).t()); });
}

} // namespace generic_product_impl

namespace general_product_to_triangular_selector {
template <class C, class Product, int part, bool is_outer>
  requires Real<C, typename Product::Lhs, typename Product::Rhs>
void run(Eigen::general_product_to_triangular_selector<C, Product, part, is_outer>*, C& c, const Product& product,
         const ScalarOf<C>& factor, bool adds) {
  const auto& left = stored(product.lhs());
  const auto& right = stored(product.rhs());
  in_place(c, [&](auto whole) {
    const auto target = whole.triangle((part & Eigen::Lower) != 0, (part & (Eigen::UnitDiag | Eigen::ZeroDiag)) != 0);
    if (!adds) target.fill([](Index, Index) { return ScalarOf<C>(0); });
    intrinsic::matrix_product(target, view(left), view(right), factor);
  });
}
} // namespace general_product_to_triangular_selector

namespace selfadjoint_product_selector {
template <class C, class A, int part, bool is_vector>
  requires Real<C, A>
void run(Eigen::selfadjoint_product_selector<C, A, part, is_vector>*, C& c, const A& a, const ScalarOf<C>& factor) {
  const auto& entries = stored(a);
  const auto columns = is_vector && a.rows() != c.rows() ? view(entries).t() : view(entries);
  in_place(c, [&](auto whole) {
    intrinsic::matrix_product(whole.triangle((part & Eigen::Lower) != 0), columns, columns.t(), factor);
  });
}
} // namespace selfadjoint_product_selector

namespace functions {
template <std::floating_point T>
void sparselu_gemm(Index m, Index n, Index k, const T* a, Index lda, const T* b, Index ldb, T* c, Index ldc) {
  intrinsic::matrix_product<T>({c, m, n, 1, ldc}, {const_cast<T*>(a), m, k, 1, lda}, {const_cast<T*>(b), k, n, 1, ldb},
                               1);
}
} // namespace functions

namespace triangular_solver_selector {
template <class A, class X, int side, int mode, int vectors>
  requires Real<A, X>
void run(Eigen::internal::triangular_solver_selector<A, X, side, mode, Eigen::NoUnrolling, vectors>*,
         const std::type_identity_t<A>& a, X& x) {
  constexpr bool is_left = side == Eigen::OnTheLeft, is_lower = ((mode & Eigen::Lower) != 0) == is_left,
                 is_unit = (mode & Eigen::UnitDiag) != 0;
  const auto& entries = stored(a);
  const auto triangle = is_left ? view(entries) : view(entries).t();
  in_place(x, [&](auto whole) {
    const auto solution = is_left ? whole : whole.t();
    if constexpr (Small<A>) {
      const Index n = triangle.rows;
      solution.for_each([&](Index step, Index j) {
        const Index i = is_lower ? step : n - 1 - step;
        ScalarOf<X> rest = solution(i, j);
        for (Index k = is_lower ? 0 : i + 1; k < (is_lower ? i : n); ++k) rest -= triangle(i, k) * solution(k, j);
        solution(i, j) = is_unit ? rest : rest / triangle(i, i);
      });
    } else {
      intrinsic::triangular_solve(solution, triangle.triangle(is_lower, is_unit));
    }
  });
}
} // namespace triangular_solver_selector

} // namespace shardgrad::prelude::eigen
