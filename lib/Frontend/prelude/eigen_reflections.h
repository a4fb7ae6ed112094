// Eigen's Householder reflections. These take a coefficient of zero as matrices::Reflections does.
#pragma once

#include "eigen_products.h"
#include "factors.h"

namespace shardgrad::prelude::eigen {

namespace MatrixBase {

template <Real X, class Essential>
void makeHouseholder(const Eigen::MatrixBase<X>* self, Essential& essential, ScalarOf<X>& coefficient,
                     ScalarOf<X>& beta) {
  using T = ScalarOf<X>;
  const T head = self->coeff(0);
  T tail = 0;
  for (Index i = 1; i < self->size(); ++i) tail += self->coeff(i) * self->coeff(i);
  const bool is_needed = tail > std::numeric_limits<T>::min(), is_zero = !is_needed && head * head == 0;
  const T length = is_zero ? 1 : std::sqrt(head * head + tail), image = head >= 0 ? -length : length;
  for (Index i = 1; i < self->size(); ++i) essential.coeffRef(i - 1) = is_zero ? 0 : self->coeff(i) / (head - image);
  coefficient = is_needed ? (image - head) / image : 0;
  beta = is_needed ? image : is_zero ? head : -image;
}

template <class T, class Essential> void reflect(View<T> x, const Essential& essential, T coefficient) {
  T squares = 1;
  for (Index i = 1; i < x.rows; ++i) squares += essential.coeff(i - 1) * essential.coeff(i - 1);
  if (coefficient == 0 && squares != 1) return;
  const T factor = coefficient == 0 ? 2 / squares : coefficient;
  for (Index j = 0; j < x.columns; ++j) {
    T along = x(0, j);
    for (Index i = 1; i < x.rows; ++i) along += essential.coeff(i - 1) * x(i, j);
    for (Index i = 1; i < x.rows; ++i) x(i, j) -= factor * along * essential.coeff(i - 1);
    x(0, j) = coefficient == 0 ? factor * along - x(0, j) : x(0, j) - factor * along;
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

namespace functions {
template <Real X, class Vectors, class Coefficients>
void apply_block_householder_on_the_left(X& x, const Vectors& vectors, const Coefficients& coefficients,
                                         bool is_forward) {
  const auto& columns = stored(vectors);
  const matrices::Dense<ScalarOf<X>> list(vectors.cols(), 1, [&](Index i, Index) { return coefficients.coeff(i); });
  const matrices::Reflections<ScalarOf<X>> reflections(view(columns), list);
  in_place(x, [&](auto target) { reflections.apply(target, !is_forward); });
}
} // namespace functions

} // namespace shardgrad::prelude::eigen
