// Arithmetic on logarithms that neither overflows nor cancels.
#pragma once

#include <shardgrad/distributions/checks.h>

#include <numbers>
#include <utility>

namespace shardgrad::prelude::statistics {

using std::numbers::ln2, std::numbers::pi;
inline constexpr double log_root_two_pi = 0.91893853320467274178;

/// Unlike -fabs(x) it has a slope at 0, which a smooth formula that is folded there needs.
inline double folded_down(double x) { return choose(x > 0, -x, x); }

/// power * log_base, where 0 to the power 0 is 1. A zero power keeps its slope at any other base.
inline double log_power(double log_base, double power) {
  return power * choose(both(power == 0, log_base == -infinity), 0, log_base);
}

/// log(1 + x * x)
inline double log1p_square(double x) { return std::fabs(x) > 1e30 ? 2 * std::log(std::fabs(x)) : std::log1p(x * x); }

/// 1 + x ratio(1) + x^2 ratio(1) ratio(2) + ..., written out, since a loop would stay in a body.
template <int terms, class Ratio> double power_series(double x, Ratio ratio) {
  return [&]<int... k>(std::integer_sequence<int, k...>) {
    double sum = 1;
    ((sum = 1 + x * ratio(terms - k) * sum), ...);
    return sum;
  }(std::make_integer_sequence<int, terms>());
}

/// Values measured from the largest of them, so that the log of a share close to 1 keeps its digits.
struct Softmax {
  std::size_t top = 0;
  double largest = -infinity;
  double log_total = 0;

  template <Sequence Values> explicit Softmax(const Values& values) {
    for (std::size_t i = 0; i < length(values); ++i) {
      const double value = values[i];
      top = value > largest ? i : top;
      largest = value > largest ? value : largest;
    }
    double others = 0;
    for (std::size_t i = 0; i < length(values); ++i) {
      const double value = values[i];
      others += choose(either(both(i == top, value == largest), value == -infinity), 0, std::exp(value - largest));
    }
    log_total = std::log1p(others);
  }

  double log_share(std::size_t i, double value) const { return choose(i == top, 0, value - largest) - log_total; }
};

inline namespace exported {

/// log(1 + exp(x))
inline double log1p_exp(double x) { return (x > 0 ? x : 0) + std::log1p(std::exp(folded_down(x))); }

/// log(1 - exp(x)), for x <= 0.
inline double log1m_exp(double x) { return x > -ln2 ? std::log(-std::expm1(x)) : std::log1p(-std::exp(x)); }

inline double log_inv_logit(double x) { return -log1p_exp(-x); }

inline double inv_logit(double x) {
  const double odds = std::exp(folded_down(x));
  return (x > 0 ? 1 : odds) / (1 + odds);
}

inline double log_sum_exp(double a, double b) {
  const double gap = choose(both(a == b, std::fabs(a) == infinity), 0, a - b);
  return (gap > 0 ? a : b) + std::log1p(std::exp(folded_down(gap)));
}

template <Sequence Values = Reals> double log_sum_exp(const Values& values) {
  const Softmax softmax(values);
  return softmax.largest + softmax.log_total;
}

/// log(theta exp(a) + (1 - theta) exp(b)). The weights stay out of logarithms, which keeps their slopes at 0 and 1.
inline double log_mix(double theta, double a, double b) {
  Check("log_mix").probability("theta", theta).number("a", a).number("b", b);
  const double peak = stop_gradient(std::fmax(std::log(theta) + a, std::log1p(-theta) + b));
  // Only a term of no weight can overflow.
  const auto relative = [&](double x) { return std::exp(std::fmin(x - peak, 709.0)); };
  return choose(std::fabs(peak) == infinity, peak, peak + std::log(theta * relative(a) + (1 - theta) * relative(b)));
}

/// log(exp(a) - exp(b)), for a >= b.
inline double log_diff_exp(double a, double b) { return b == -infinity ? a : a + log1m_exp(b - a); }

} // namespace exported

/// log(inv_logit(x) * inv_logit(-x))
inline double log_logistic_slope(double x) { return folded_down(x) - 2 * std::log1p(std::exp(folded_down(x))); }

/// log(1 - exp(-exp(x)))
inline double log_inv_cloglog(double x) {
  if (x > 7) return 0; // It has underflowed, and so have its derivatives.
  const double rate = std::exp(x), square = rate * rate;
  if (rate < 0.05) return x - rate / 2 + square * (1.0 / 24 - square * (1.0 / 2880 - square / 181440));
  return log1m_exp(-rate);
}

} // namespace shardgrad::prelude::statistics
