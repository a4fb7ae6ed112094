// What has no formula, and would mislead if it were lowered, is one error at the user's line.
// RUN: (%shardgrad %s -o %t -- %include 2>&1; test $? = 1) | %expect %s
#include <boost/math/distributions/hyperexponential.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/laguerre.hpp>
#include <boost/math/tools/roots.hpp>
#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/stepper/euler.hpp>
#include <boost/numeric/odeint/stepper/generation.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>
#include <shardgrad/shardgrad.h>

namespace bm = boost::math;

SG_DIFFERENTIABLE inline double no_formula(double x) {
  return pdf(bm::hyperexponential({1.0, 2.0}), x); // error: {'boost::math::pdf' has no derivative}
}

SG_DIFFERENTIABLE inline double by_a_count(double x) {
  return bm::laguerre(3, x, 0.5); // error: {'boost::math::laguerre' has no derivative}
}

SG_DIFFERENTIABLE inline double searches(double x) {
  const bm::tools::eps_tolerance<double> close;
  const double root_two = bm::tools::bisect([](double t) { return t * t - 2; }, 0.0, 2.0, close).first;
  return root_two * bm::tools::bisect([&](double t) { return t - x; }, 0.0, 2.0, close).first; // error: {this search}
}

SG_DIFFERENTIABLE inline double until(double end) {
  using namespace boost::numeric::odeint;
  const auto decay = [](double y, double& rate, double) { rate = -y; };
  double y = 1;
  integrate_adaptive(euler<double>(), decay, y, 0.0, 1.0, 0.25);
  integrate_adaptive(euler<double>(), decay, y, 1.0, end, 0.25); // error: {a step may land}
  return y;
}

// A controlled stepper gives its own time a derivative, which is no error.
SG_DIFFERENTIABLE inline double between_constant_times(double y) {
  using namespace boost::numeric::odeint;
  const auto decay = [](double state, double& rate, double) { rate = -state; };
  integrate_adaptive(make_controlled<runge_kutta_dopri5<double>>(1e-6, 1e-6), decay, y, 0.0, 1.0, 0.25);
  return y;
}

SG_DIFFERENTIABLE SG_WITH(jvp) inline double of_two_precisions(float a, double x) { return bm::gamma_p(a, x); }
