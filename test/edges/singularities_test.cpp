#include "singularities.sg.h"

#include <gtest/gtest.h>

#include <atomic>
#include <functional>

namespace singularities {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
std::atomic<int> elements_noted;

using Function = std::function<double(const Reals&)>;

Reals moved(Reals p, const Reals& direction, double step) {
  for (std::size_t j = 0; j < p.size(); ++j) p[j] += step * direction[j];
  return p;
}

double slope_along(const Function& f, const Reals& p, const Reals& direction) {
  constexpr double step = 1e-4;
  return (f(moved(p, direction, step)) - f(moved(p, direction, -step))) / (2 * step);
}

void expect_gradient(const Reals& actual, const Function& f, const Reals& p) {
  for (std::size_t j = 0; j < p.size(); ++j) {
    Reals axis(p.size());
    axis[j] = 1;
    const double expected = slope_along(f, p, axis);
    EXPECT_NEAR(actual[j], expected, 1e-4 * (1 + std::abs(expected))) << "by parameter " << j;
  }
}

template <class Gradient, class Jvp, class Hvp>
void expect_every_mode(const Function& f, const Reals& p, const Reals& v, const Gradient& gradient, const Jvp& jvp,
                       const Hvp& hvp) {
  expect_gradient(gradient.d_p, f, p);
  EXPECT_NEAR(jvp.d_value, slope_along(f, p, v), 1e-4);
  expect_gradient(hvp.d_p, f, p);
  expect_gradient(hvp.h_p, [&](const Reals& q) { return slope_along(f, q, v); }, p);
}

TEST(Singularities, ZerosAndInfinitiesInDataLeaveEveryModeRight) {
  const std::pair<Term, double> cases[] = {
      {Term::hill, 0},         {Term::hill, infinity},     {Term::weibull, 0},         {Term::weibull, infinity},
      {Term::distance, 0},     {Term::root_of_product, 0}, {Term::censored, infinity}, {Term::censored, -infinity},
      {Term::logistic, -2000}, {Term::logistic, infinity}, {Term::masked, infinity}};
  const Reals v{0.4, -0.9};
  for (const auto& [kind, t] : cases)
    for (const Reals& p : {Reals{1.3, 0.7}, Reals{0.6, 1.8}}) {
      SCOPED_TRACE("term " + std::to_string(static_cast<int>(kind)) + " at " + std::to_string(t));
      Reals mixed(150, 0.8);
      for (std::size_t i = 0; i < mixed.size(); i += 7) mixed[i] = t;
      for (const Reals& ts : {Reals{t}, mixed}) {
        const Function sum = [&, kind = kind](const Reals& q) { return fused(q, kind, ts); };
        expect_every_mode(sum, p, v, fused_grad(p, kind, ts), fused_jvp(p, kind, ts, v), fused_hvp(p, kind, ts, v));
        expect_gradient(unfused_floats_grad(p, kind, ts).d_p, sum, p);
      }
    }
}

TEST(Singularities, ARowOfZerosCancelsInAMatrixProduct) {
  const Reals p(9, 0.5), v(9, 0.25);
  Reals t(3 * p.size(), 2);
  std::fill_n(t.begin() + 9, 9, 0);
  expect_every_mode([&](const Reals& q) { return roots_of_dots(q, t); }, p, v, roots_of_dots_grad(p, t),
                    roots_of_dots_jvp(p, t, v), roots_of_dots_hvp(p, t, v));
}

Reals slopes_in_every_mode(double w, Limit kind, double weight) {
  return {at_a_limit_grad(w, kind, weight).d_w, at_a_limit_jvp(w, kind, weight, 1).d_value,
          at_a_limit_hvp(w, kind, weight, 1).d_w};
}

TEST(Singularities, ALimitIsNeverAWrongFiniteSlope) {
  for (int number = 0; number <= static_cast<int>(Limit::mixture); ++number) {
    SCOPED_TRACE("limit " + std::to_string(number));
    const auto kind = static_cast<Limit>(number);
    for (const double slope : slopes_in_every_mode(0, kind, 1)) EXPECT_FALSE(std::isfinite(slope)) << slope;
    for (const double slope : slopes_in_every_mode(0, kind, 0)) EXPECT_EQ(slope, 0);
    const double expected = (at_a_limit(0.301, kind, 1) - at_a_limit(0.299, kind, 1)) / 0.002;
    for (const double slope : slopes_in_every_mode(0.3, kind, 1))
      EXPECT_NEAR(slope, expected, 1e-4 * std::abs(expected));
  }
}

template <class T> void expect_slopes_of_log(T rate, double tolerance) {
  const std::vector<T> slopes = log_of_sum_grad(std::vector<T>{1, 0}, rate).d_x;
  EXPECT_NEAR(slopes[0] / rate, 1, tolerance) << "at the rate " << rate;
  EXPECT_NEAR(slopes[1] * 1e12, 1, tolerance) << "at the rate " << rate;
}

TEST(Singularities, AFusedSumKeepsItsDerivativesInRange) {
  for (const double rate : {705.0, -705.0}) expect_slopes_of_log(rate, 1e-12);
  for (const float rate : {84.5F, -85.0F}) expect_slopes_of_log(rate, 1e-5);
  EXPECT_NEAR(log_of_tasks_grad(1).d_x, 705, 1e-9);
}

TEST(Singularities, ABodyWithEffectsRunsOnceAndKeepsItsRange) {
  elements_noted = 0;
  EXPECT_NEAR(log_of_sum_with_effects_grad(1).d_x, 705, 1e-9);
  const int with_gradient = elements_noted.exchange(0);
  log_of_sum_with_effects(1);
  EXPECT_EQ(with_gradient, elements_noted);
}

} // namespace

void note_element() { ++elements_noted; }

} // namespace singularities
