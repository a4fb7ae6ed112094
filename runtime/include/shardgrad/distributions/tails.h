// The logs of the normal, incomplete gamma and incomplete beta integrals, from which most CDFs are made.
#pragma once

#include <shardgrad/distributions/constants.h>

namespace shardgrad::prelude::statistics {

/// The probability of at most y, or of more.
enum class Tail { lower, upper };

inline Tail opposite(Tail tail) { return tail == Tail::lower ? Tail::upper : Tail::lower; }

/// Where a symmetric distribution's lower tail is the one that is asked for.
inline double mirrored(Tail tail, double z) { return choose(tail == Tail::lower, z, -z); }

/// `inside`, unless y is below or above all of the distribution.
inline double unless_beyond(Tail tail, bool is_below, bool is_above, double inside) {
  return choose(either(is_below, is_above), choose(is_below == (tail == Tail::lower), -infinity, 0), inside);
}

inline constexpr double far_normal_tail = -14;

/// log(Phi(z)) + z^2 / 2, for z < far_normal_tail.
inline double log_scaled_normal_tail(double z) {
  const double inverse = -1 / z;
  return std::log(power_series<10>(inverse * inverse, [](double k) { return 1 - 2 * k; })) - std::log(-z) -
         log_root_two_pi;
}

inline double log_normal_cdf(double z) {
  if (z < far_normal_tail) return log_scaled_normal_tail(z) - 0.5 * z * z;
  const double smaller = 0.5 * std::erfc(folded_down(z) * (-1 / std::numbers::sqrt2));
  return z > 0 ? std::log1p(-smaller) : std::log(smaller);
}

/// Below the rounding error, since the terms' derivatives fall more slowly than the terms do.
inline constexpr double negligible_term = 1e-19;

/// The number of terms grows with the root of the shape.
inline void check_progress(double terms) {
  Check("a log CDF").that(terms < 1e6, "the number of terms", terms, "fewer: a shape or a count is too large");
}

/// Level k of a continued fraction is `weight * gap / (denominator + the next level)`.
struct Level {
  double weight, gap, denominator;
};

/// 1 / (first + level 1), by Steed's method. At a whole-number shape one gap is 0, which ends the fraction but not its
/// derivatives. So convergence is judged as if no gap were below 1.
template <class Levels> double continued_fraction(double first, Levels level_at) {
  double inverse = 1 / first, correction = inverse, sum = inverse;
  for (double k = 1, bound = 1; bound > negligible_term; ++k) {
    check_progress(k);
    const Level level = level_at(k);
    const double next = 1 / (level.denominator + level.weight * level.gap * inverse);
    const double factor = -level.weight * inverse * next;
    correction *= factor * level.gap;
    sum += correction;
    inverse = next;
    bound *= stop_gradient(std::fabs(factor) * std::fmax(std::fabs(level.gap), 1.0));
  }
  return sum;
}

/// The log of p = base^power exp(log_rest), or of 1 - p.
inline double log_share_or_rest(bool is_share, double base, double log_base, double power, double log_rest) {
  const double log_share = power * log_base + log_rest;
  if (is_share) return log_share;
  // The slopes by a zero base do not survive its logarithm.
  return base == 0 ? std::log1p(-std::pow(base, power) * std::exp(log_rest)) : log1m_exp(log_share);
}

/// The log of the lower incomplete gamma function, over x^a / a, for x up to a + 1.
inline double log_gamma_series(double a, double x) {
  // With a small shape P is nearly 1. Each term of the alternating series has a factor a, which keeps the digits of Q.
  const bool alternates = a < 1;
  double sum = 0;
  // Two terms at least, which hold the second derivative at 0.
  for (double k = 1, term = 1; k < 3 || std::fabs(term) > negligible_term * std::fmin(a, 1.0); ++k) {
    check_progress(k);
    term *= x / (a + k) * choose(alternates, -(a + (k - 1)) / k, 1);
    sum += term;
  }
  return std::log1p(sum) - (alternates ? 0 : x);
}

/// The log of the regularised incomplete gamma function, P or Q.
inline double log_incomplete_gamma(Tail tail, double a, double x) {
  const double log_x = std::log(x), log_gamma = lgamma1p(a);
  const bool is_far = x > a + 1;
  const auto level_at = [&](double k) { return Level{k, a - k, x + (2 * k + 1) - a}; };
  double log_rest = 0;
  if (is_far) log_rest = std::log(a * continued_fraction(x + 1 - a, level_at)) - x;
  else if (x >= 0) log_rest = log_gamma_series(a, x);
  const double inside = log_share_or_rest(is_far == (tail == Tail::upper), x, log_x, a, log_rest - log_gamma);
  return unless_beyond(tail, x < 0, x == infinity, inside);
}

/// Whether `beta_fraction` converges fast, and its first denominator is well clear of 0. Here and below y is 1 - x,
/// which callers know better than by subtracting.
inline bool is_left_of_peak(double a, double b, double x, double y) { return x * (b + 0.5) < y * (a + 0.5); }

/// The regularised incomplete beta function, over x^a y^b / beta(a, b). This is the even part of the usual fraction,
/// after DiDonato and Morris, which does not cancel when one shape is huge.
inline double beta_fraction(double a, double b, double x, double y) {
  const double excess = a * y - b * x + 1;
  return continued_fraction(a * excess / (a + 1), [&](double k) {
    const double ratio = x / (a + (2 * k - 1));
    return Level{(a + (k - 1)) * ratio * (a + b + (k - 1)) * ratio * k, b - k,
                 k + k * (b - k) * ratio + (a + k) / (a + (2 * k + 1)) * (excess + k * (1 + y))};
  });
}

/// The log of the regularised incomplete beta function, or of its complement.
inline double log_incomplete_beta(Tail tail, double a, double b, double x, double y) {
  const double smaller = x < y ? x : y, log_smaller = std::log(smaller), log_larger = std::log1p(-smaller);
  const bool is_left = is_left_of_peak(a, b, x, y), starts_smaller = is_left == (x < y);
  const double p = is_left ? a : b, q = is_left ? b : a, base = is_left ? x : y;
  const double log_rest = q * (starts_smaller ? log_larger : log_smaller) - lbeta(a, b) +
                          std::log(beta_fraction(p, q, base, is_left ? y : x));
  return log_share_or_rest(is_left == (tail == Tail::lower), base, starts_smaller ? log_smaller : log_larger, p,
                           log_rest);
}

/// The log CDF of Student's t at `scaled` times the root of nu.
inline double log_student_cdf(double scaled, double nu) {
  const double half = nu / 2, log_x = -log1p_square(scaled), x = std::exp(log_x), y = -std::expm1(log_x);
  const bool is_far = is_left_of_peak(half, 0.5, x, y);
  const double fraction = beta_fraction(is_far ? half : 0.5, is_far ? 0.5 : half, is_far ? x : y, is_far ? y : x);
  // The root of y is left out of this, since its logarithm has no slope at the centre.
  const double log_rest = (half + 0.5) * log_x - lbeta(half, 0.5) + std::log(fraction) - ln2;
  if (!is_far) return std::log(0.5 + scaled * std::exp(log_rest));
  const double log_tail = log_rest + std::log(std::fabs(scaled));
  return scaled < 0 ? log_tail : log1m_exp(log_tail);
}

} // namespace shardgrad::prelude::statistics
