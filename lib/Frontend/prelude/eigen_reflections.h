// Eigen's Householder reflections. It skips one whose coefficient is zero, though the vector may have a slope.
#pragma once

#include "eigen_products.h"
#include "factors.h"

namespace shardgrad::prelude::eigen {

namespace HouseholderSequence {

template <class Vectors, class Coefficients, int side>
using Of = Eigen::HouseholderSequence<Vectors, Coefficients, side>;

// x becomes the sequence, or its transpose, times x. `prepare` may overwrite the sequence's own vectors.
template <class Sequence, class X, class Prepare>
void apply(const Sequence* self, X& x, bool is_on_right, const Prepare& prepare) {
  using T = ScalarOf<X>;
  struct Open : Sequence {
    using Sequence::m_coeffs, Sequence::m_reverse;
  };
  const Open& open = *intrinsic::view_as<const Open>(self);
  const Index rows = self->rows() - self->shift();
  const matrices::Dense<T> vectors(
      rows, self->length(), [&](Index i, Index j) { return i > j ? self->essentialVector(j).coeff(i - j - 1) : T(0); });
  const matrices::Dense<T> coefficients(self->length(), 1, [&](Index i, Index) { return open.m_coeffs.coeff(i); });
  prepare();
  in_place(x, [&](View<T> whole) {
    const View<T> target = is_on_right ? whole.t() : whole;
    matrices::Reflections<T>(vectors, coefficients)
        .apply(target.block(self->shift(), 0, rows, target.columns), open.m_reverse != is_on_right);
  });
}

template <Real V, class C, int side, Real X, class Workspace>
void applyThisOnTheLeft(const Of<V, C, side>* self, X& x, Workspace&, bool) {
  apply(self, x, false, [] {});
}

template <Real V, class C, int side, Real X, class Workspace>
void applyThisOnTheRight(const Of<V, C, side>* self, X& x, Workspace&) {
  apply(self, x, true, [] {});
}

template <Real V, class C, int side, Real X, class Workspace>
void evalTo(const Of<V, C, side>* self, X& x, Workspace&) {
  apply(self, x, false, [&] { x.setIdentity(self->rows(), self->rows()); });
}

} // namespace HouseholderSequence

// One alone does not say on which side its change of sign belongs, so the slope cannot be mended.
namespace MatrixBase {

template <Real X, class Essential>
void makeHouseholder(const Eigen::MatrixBase<X>* self, Essential& essential, ScalarOf<X>& coefficient,
                     ScalarOf<X>& beta) {
  using T = ScalarOf<X>;
  const T head = self->coeff(0);
  T tail = 0;
  for (Index i = 1; i < self->size(); ++i) tail += self->coeff(i) * self->coeff(i);
  const bool is_needed = tail > std::numeric_limits<T>::min();
  const T image = !is_needed ? head : head >= 0 ? -std::sqrt(head * head + tail) : std::sqrt(head * head + tail);
  for (Index i = 1; i < self->size(); ++i) {
    if (!is_needed) intrinsic::drop<T>(self->coeff(i));
    essential.coeffRef(i - 1) = is_needed ? self->coeff(i) / (head - image) : 0;
  }
  coefficient = is_needed ? (image - head) / image : 0;
  beta = image;
}

template <class T, class Essential> void reflect(View<T> x, const Essential& essential, T coefficient) {
  for (Index i = 1; coefficient == 0 && i < x.rows; ++i) intrinsic::drop<T>(essential.coeff(i - 1));
  for (Index j = 0; j < x.columns; ++j) {
    T along = x(0, j);
    for (Index i = 1; i < x.rows; ++i) along += essential.coeff(i - 1) * x(i, j);
    for (Index i = 1; i < x.rows; ++i) x(i, j) -= coefficient * along * essential.coeff(i - 1);
    x(0, j) -= coefficient * along;
  }
}

template <Real X, class Essential>
void applyHouseholderOnTheLeft(Eigen::MatrixBase<X>* self, const Essential& essential, const ScalarOf<X>& coefficient,
                               ScalarOf<X>*) {
  in_place(self->derived(), [&](auto x) { reflect(x, essential, coefficient); });
}

template <Real X, class Essential>
void applyHouseholderOnTheRight(Eigen::MatrixBase<X>* self, const Essential& essential, const ScalarOf<X>& coefficient,
                                ScalarOf<X>*) {
  in_place(self->derived(), [&](auto x) { reflect(x.t(), essential, coefficient); });
}

} // namespace MatrixBase
} // namespace shardgrad::prelude::eigen
