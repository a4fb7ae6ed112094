// Functions of glm and Boost that are differentiated from their source, but return early at some point with a value
// that has the wrong slopes. Each of these runs after the function of its name, and there gives the result the right
// ones.
#pragma once

#include "maths.h"

#ifdef _GLIBCXX_CMATH
namespace shardgrad::prelude {

// For the functions that return a quaternion. The series are in the square of the angle, whose root has a kink at zero.
namespace glm_quaternion {

template <class Q> using Real = typename Q::value_type;
template <class T> constexpr T small = T(1e-4);

template <class Q> Real<Q> vector_norm(const Q& q) { return q.x * q.x + q.y * q.y + q.z * q.z; }
template <class Q> bool is_nearly_real(const Q& q) {
  return glm_quaternion::vector_norm(q) < small<Real<Q>> * q.w * q.w;
}

template <class Q> void take_slopes(Q* result, Real<Q> w, Real<Q> x, Real<Q> y, Real<Q> z) {
  result->w = math::with_slope_of(w, result->w);
  result->x = math::with_slope_of(x, result->x);
  result->y = math::with_slope_of(y, result->y);
  result->z = math::with_slope_of(z, result->z);
}

// The angle from the real axis, over the length of the vector part.
template <class Q> Real<Q> angle_over_length(const Q& q, Real<Q> w) {
  const Real<Q> norm = glm_quaternion::vector_norm(q), s = norm / (w * w);
  if (w > 0 && s < small<Real<Q>>) return (1 - s * (Real<Q>(1) / 3 - s * (Real<Q>(1) / 5 - s / 7))) / w;
  return std::atan2(std::sqrt(norm), w) / std::sqrt(norm);
}

// Those of length * exp(factor * the vector part of q).
template <class Q> void take_slopes_of_exp(Q* result, Real<Q> length, Real<Q> factor, const Q& q) {
  const Real<Q> s = factor * factor * glm_quaternion::vector_norm(q);
  const bool is_small = s < small<Real<Q>>;
  const Real<Q> cosine = is_small ? 1 - s / 2 * (1 - s / 12 * (1 - s / 30)) : std::cos(std::sqrt(s));
  const Real<Q> sinc = is_small ? 1 - s / 6 * (1 - s / 20 * (1 - s / 42)) : std::sin(std::sqrt(s)) / std::sqrt(s);
  const Real<Q> scale = length * sinc * factor;
  glm_quaternion::take_slopes(result, length * cosine, scale * q.x, scale * q.y, scale * q.z);
}

// glm's ignores the real part.
template <class Q> void exp(Q* result, const Q& q) {
  if (glm_quaternion::vector_norm(q) < small<Real<Q>>) glm_quaternion::take_slopes_of_exp(result, 1, 1, q);
}

template <class Q> void log(Q* result, const Q& q) {
  if (!(q.w > 0 && glm_quaternion::is_nearly_real(q))) return;
  const Real<Q> scale = glm_quaternion::angle_over_length(q, q.w);
  glm_quaternion::take_slopes(result, std::log(glm_quaternion::vector_norm(q) + q.w * q.w) / 2, scale * q.x,
                              scale * q.y, scale * q.z);
}

template <class Q> void pow(Q* result, const Q& q, Real<Q> power) {
  const bool is_flat = std::fabs(power) < std::numeric_limits<Real<Q>>::epsilon();
  if (!is_flat && !(q.w > 0 && glm_quaternion::is_nearly_real(q))) return;
  const Real<Q> length = std::sqrt(glm_quaternion::vector_norm(q) + q.w * q.w);
  // Within half a radian of the negative axis, glm measures the angle from that.
  const Real<Q> w = q.w < -std::cos(Real<Q>(0.5)) * length ? -q.w : q.w;
  glm_quaternion::take_slopes_of_exp(result, std::pow(length, power), power * glm_quaternion::angle_over_length(q, w),
                                     q);
}

// From p towards sign * q. For a cosine that is truly above 1, glm's straight line is the function.
template <class Q> void interpolate(Q* result, const Q& p, const Q& q, Real<Q> share, Real<Q> sign) {
  const Real<Q> gap = 1 - sign * (p.w * q.w + p.x * q.x + p.y * q.y + p.z * q.z);
  if (gap > small<Real<Q>> || gap < -8 * std::numeric_limits<Real<Q>>::epsilon()) return;
  // sin(a angle) / sin(angle)
  const auto weight = [gap](Real<Q> a) {
    return a * (1 + (1 - a * a) * gap / 3 * (1 + (4 - a * a) * gap / 10 * (1 + (9 - a * a) * gap / 21)));
  };
  const Real<Q> u = weight(1 - share), v = sign * weight(share);
  glm_quaternion::take_slopes(result, u * p.w + v * q.w, u * p.x + v * q.x, u * p.y + v * q.y, u * p.z + v * q.z);
}
template <class Q> void mix(Q* result, const Q& p, const Q& q, Real<Q> share) {
  glm_quaternion::interpolate(result, p, q, share, 1);
}
template <class Q> void slerp(Q* result, const Q& p, const Q& q, Real<Q> share) {
  glm_quaternion::interpolate(result, p, q, share, p.w * q.w + p.x * q.x + p.y * q.y + p.z * q.z < 0 ? -1 : 1);
}
template <class Q> void shortMix(Q* result, const Q& p, const Q& q, Real<Q> share) {
  if (0 < share && share < 1) glm_quaternion::slerp(result, p, q, share);
}

// With no rotation, it is a constant.
template <class V, class Q> void axis(V*, const Q& q) {
  if (1 - q.w * q.w <= 0) intrinsic::drop(q.x), intrinsic::drop(q.y), intrinsic::drop(q.z);
}

template <class Q, class V> void rotation(Q* result, const V& from, const V& to) {
  const Real<Q> cosine = from.x * to.x + from.y * to.y + from.z * to.z;
  if (cosine < 1 - small<Real<Q>>) return;
  const Real<Q> s = std::sqrt(2 * (1 + cosine));
  glm_quaternion::take_slopes(result, s / 2, (from.y * to.z - from.z * to.y) / s, (from.z * to.x - from.x * to.z) / s,
                              (from.x * to.y - from.y * to.x) / s);
}

} // namespace glm_quaternion

namespace glm_matrix {

// With no perspective, glm gives a constant for it.
template <class M, class V, class Q, class P>
void decompose(bool* has_succeeded, const M& model, V&, Q&, V&, V&, P& perspective) {
  if (!*has_succeeded || perspective != P(0, 0, 0, 1)) return;
  M affine = model / model[3][3];
  const P last_row(affine[0].w, affine[1].w, affine[2].w, 1);
  affine[0].w = affine[1].w = affine[2].w = 0;
  const P general = last_row * inverse(affine);
  for (int k = 0; k < 4; ++k) perspective[k] = math::with_slope_of(general[k], perspective[k]);
}

} // namespace glm_matrix

// An integral over an empty range still changes with its ends.
namespace boost_quadrature {

template <std::floating_point T, std::invocable<T> F, class... Settings>
void integrate(T* result, F&& integrand, T from, T to, Settings&&...) {
  if (from == to) *result = math::with_slope_of((to - from) * static_cast<T>(integrand((from + to) / 2)), *result);
}
template <std::floating_point T, std::invocable<T> F, class... Settings>
void trapezoidal(T* result, F&& integrand, T from, T to, Settings&&...) {
  boost_quadrature::integrate(result, integrand, from, to);
}

} // namespace boost_quadrature
} // namespace shardgrad::prelude
#endif
