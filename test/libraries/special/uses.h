// glm, Boost.Odeint and Boost's quadrature, which are differentiated from their source, and special functions in a
// body.
#pragma once

#define GLM_ENABLE_EXPERIMENTAL
#define GLM_FORCE_CTOR_INIT // so that a new matrix or quaternion is not zero
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/quadrature/gauss.hpp>
#include <boost/numeric/odeint/integrate/integrate_const.hpp>
#include <boost/numeric/odeint/stepper/generation/generation_dense_output_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/generation/generation_runge_kutta_dopri5.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4_classic.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <glm/gtx/matrix_decompose.hpp>
#include <glm/gtx/quaternion.hpp>
#include <shardgrad/shardgrad.h>

#include <array>
#include <vector>

namespace uses {

namespace bm = boost::math;
namespace odeint = boost::numeric::odeint;
using Point = std::array<double, 5>;

inline double weighted(const glm::dquat& q) { return q.w + 2 * q.x + 3 * q.y + 5 * q.z; }
inline glm::dquat unit(double x, double y) { return glm::normalize(glm::dquat(1, x, y, 0)); }

inline double transformed(const glm::dvec3& v, double angle) {
  const glm::dmat4 m = glm::rotate(glm::translate(glm::dmat4(1), v), angle, glm::dvec3(1, 2, 2));
  return glm::length(m * glm::dvec4(v, 1)) + glm::inverse(glm::dmat2(m))[0][1] + v[1] * v.r;
}

inline double perspective(double x, double y, double shift) {
  const glm::dmat4 m(2, 0.1, 0, x, shift, 1, 0.3, y, 0, 0.2, 3, 0, 1, shift, 2, 1 + shift);
  glm::dvec3 scale, translation, skew;
  glm::dquat turn;
  glm::dvec4 p;
  glm::decompose(m, scale, turn, translation, skew, p);
  return p.x + 2 * p.y + 3 * p.z + 5 * p.w;
}

// Each index starts at a member that is data, and reaches one that is not.
inline double indexed(double a, double b, int count) {
  const glm::dquat q(1, 0, a, 0);
  glm::dmat2 m(1);
  m[1][1] = b;
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += q[i] * q[i] + std::exp(glm::value_ptr(m)[i]);
  return sum;
}

inline double integral(double from, double to) {
  return bm::quadrature::gauss<double, 7>::integrate([&](double t) { return std::exp(from * t); }, from, to);
}

template <class State, class Stepper> double pendulum(Stepper stepper, double angle, double stiffness) {
  State state{angle, 0};
  double sum = 0;
  const auto rates = [&](const State& s, State& rate, double) {
    rate[0] = s[1], rate[1] = -stiffness * std::sin(s[0]);
  };
  odeint::integrate_const(stepper, rates, state, 0.0, 1.0, 0.25, [&](const State& s, double) { sum += s[0] * s[0]; });
  return sum;
}
using Pair = std::array<double, 2>;
using Vector = std::vector<double>;

inline double likelihood(double mean, double scale, double shape) {
  return shardgrad::map_reduce(shardgrad::range(21), [&](std::size_t i) {
    const double y = 0.25 * static_cast<double>(i);
    return std::log(pdf(bm::normal(mean, scale), y)) + bm::gamma_p(shape, y) + std::cyl_bessel_k(1.5, scale + y);
  });
}

inline double moments(const bm::gamma_distribution<>& d) { return mean(d) + skewness(d) + median(d) + hazard(d, 1); }

// clang-format off
#define USES(ROW) \
  ROW(transformed({a, b, c}, d), {1, -2, 0.5, 0.7}, {0, 0, 0, 0}) \
  ROW(weighted(glm::log(glm::dquat(a, b, c, d))), {1, 0, 0, 0}, {2, 0.003, 0, 0}, {0.5, 1, -1, 2}) \
  ROW(weighted(glm::pow(glm::dquat(a, b, c, 0), d)), {1, 0, 0, 0.3}, {0.5, 1, -1, 0}) \
  ROW(weighted(glm::exp(glm::dquat(0, a, b, c))), {0, 0, 0}, {1, 2, 0.5}) \
  ROW(weighted(glm::slerp(unit(a, b), unit(c, d), e)), {0.2, 0.1, 0.2, 0.1, 0.3}, {0.2, 0.1, -1, 2, 0.3}) \
  ROW(weighted(glm::rotation(glm::dvec3(0, 0, 1), glm::normalize(glm::dvec3(a, b, 1)))), {0, 0}, {0.5, 1}) \
  ROW(perspective(a, b, c), {0, 0, 0.5}, {0.1, 0, 0.5}) \
  ROW(indexed(a, b, c < 9 ? 4 : 0), {0.5, 2}) \
  ROW(integral(a, b), {0.5, 0.5}, {0, 1}) \
  ROW(pendulum<Vector>(odeint::runge_kutta4_classic<Vector>(), a, b), {1, 2}) \
  ROW(pendulum<Pair>(odeint::make_dense_output(1e-13, 1e-13, odeint::runge_kutta_dopri5<Pair>()), a, b), {1, 2}) \
  ROW(likelihood(a, b, c), {1, 2, 1}) \
  ROW(moments(bm::gamma_distribution<>(a, b)), {1, 1})
// clang-format on

#define ROW(expression, ...)                                                                                           \
  if (row == next++) result = expression;

SG_DIFFERENTIABLE SG_WITH(hvp) inline double use(const Point& x, int row) {
  const double a = x[0], b = x[1], c = x[2], d = x[3], e = x[4];
  double result = 0;
  int next = 0;
  USES(ROW)
  return result;
}
#undef ROW

SG_DIFFERENTIABLE SG_WITH(jvp) inline float in_floats(float x) { return std::legendref(2, x) + bm::erf_inv(x); }

// Its gradient by m is the outer product of v and the points' sum.
SG_DIFFERENTIABLE inline double projected(const glm::dmat2& m, const glm::dvec2& v, const glm::dquat& q,
                                          SG_CONST const shardgrad::Sharded<glm::dvec2>& points) {
  const glm::dmat2 total =
      shardgrad::map_reduce(points, [&](const glm::dvec2& p) { return glm::outerProduct(m * p, v); });
  return total[0][0] + total[1][1] + 3 * q.y;
}

} // namespace uses
