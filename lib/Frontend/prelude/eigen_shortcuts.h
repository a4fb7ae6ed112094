// Where Eigen tests for a zero and takes a shortcut, which has the right value but not the right slope.
#pragma once

#include "eigen_products.h"

namespace shardgrad::prelude::eigen {

namespace functions {
// With no tolerance, it is how a sparse matrix leaves out its zeros.
template <std::floating_point T> bool isMuchSmallerThan(const T& x, const T& reference, const T& precision) {
  const T bound = std::fabs(reference) * precision;
  if (x == 0 && bound == 0) intrinsic::drop(x);
  return std::fabs(x) <= bound;
}
} // namespace functions

#ifdef EIGEN_JACOBI_MODULE_H
namespace JacobiRotation {
template <std::floating_point T> void makeGivens(Eigen::JacobiRotation<T>* self, const T& p, const T& q, T* length) {
  const bool is_zero = p == 0 && q == 0;
  const T r = is_zero ? matrices::with_no_slope(p) + matrices::with_no_slope(q) : std::hypot(p, q);
  *self = is_zero ? Eigen::JacobiRotation<T>(1, 0) : Eigen::JacobiRotation<T>(p / r, -q / r);
  if (length) *length = r;
}
} // namespace JacobiRotation
#endif

#ifdef EIGEN_GEOMETRY_MODULE_H
namespace AngleAxis {
// As from the norm and the direction of a vector of zeros. Each hides the other's slope.
template <std::floating_point T, class Axis>
void construct(Eigen::AngleAxis<T>* self, const T& angle, const Eigen::MatrixBase<Axis>& axis) {
  self->angle() = angle;
  self->axis() = axis;
  if (const auto& v = self->axis(); v.x() == 0 && v.y() == 0 && v.z() == 0)
    intrinsic::drop(v.x()), intrinsic::drop(v.y()), intrinsic::drop(v.z());
}

// With no rotation, an angle of zero would cancel the slopes of the axis. Eigen's axis is then x, so the angle becomes
// a trace about that. Rounding swamps its second derivatives.
template <std::floating_point T, class Q>
Eigen::AngleAxis<T>& assign_operator(Eigen::AngleAxis<T>* self, const Eigen::QuaternionBase<Q>& q) {
  Eigen::Matrix<T, 3, 1> v = q.vec();
  if (v.x() == 0 && v.y() == 0 && v.z() == 0) {
    if (intrinsic::derivative_order() > 1) intrinsic::drop(v.x()), intrinsic::drop(v.y()), intrinsic::drop(v.z());
    v.x() += q.w() < 0 ? -matrices::almost_zero<T> : matrices::almost_zero<T>;
  }
  const T sine = std::hypot(v.x(), v.y(), v.z());
  self->angle() = 2 * std::atan2(sine, std::fabs(q.w()));
  self->axis() = v / (q.w() < 0 ? -sine : sine);
  return *self;
}
} // namespace AngleAxis
#endif

#ifdef EIGEN_LU_MODULE_H
namespace PartialPivLU {
// Elimination passes over a column of zeros, whose slopes the determinant needs unless it is the last.
template <Real M> ScalarOf<M> determinant(const Eigen::PartialPivLU<M>* self) {
  struct Open : Eigen::PartialPivLU<M> {
    using Eigen::PartialPivLU<M>::m_det_p;
  };
  const auto lu = view(self->matrixLU());
  ScalarOf<M> product = intrinsic::view_as<const Open>(self)->m_det_p;
  for (Index k = 0; k < lu.rows; ++k) {
    ScalarOf<M> pivot = lu(k, k);
    if (pivot == 0)
      for (Index i = k + 1; i < lu.rows; ++i) pivot += matrices::with_no_slope(lu(i, k));
    product *= pivot;
  }
  return product;
}
} // namespace PartialPivLU
#endif

} // namespace shardgrad::prelude::eigen
