// Series, continued fractions and integrals of dual numbers. Each runs until the derivatives have converged too, so
// it goes on where the value alone would end early, as at a whole-number shape. One that does not converge is NaN.
#pragma once

#include <shardgrad/special/dual.h>

#include <utility>

namespace shardgrad::detail::inline SG_SIMD_TARGET::special {

inline constexpr int most_terms = 1'000'000;

/// Also true for NaN.
template <class T> bool is_negligible(const T& term, const T& sum) {
  return !(magnitude(term) > 1e-17 * magnitude(sum));
}

/// 1 + ratio(1) + ratio(1) ratio(2) + ..., with at least `least` terms. NaN if cancellation leaves under eight digits.
template <class T, class F> T series(F ratio, double least = 0) {
  T term = 1, sum = 1;
  double largest = 0;
  for (int k = 1; k < most_terms; ++k) {
    term *= ratio(static_cast<double>(k));
    sum += term;
    largest = std::fmax(largest, magnitude(term));
    if (!(k < least) && is_negligible(term, sum)) return largest > 1e8 * (1 + magnitude(sum)) ? not_a_number : sum;
  }
  return not_a_number;
}

/// 1 / (first + a(1) / (b(1) + a(2) / (b(2) + ...))), where `level` gives the pair a, b. This is Steed's method, whose
/// corrections are products, and so fall below any bound.
template <class T, class F> T continued_fraction(const T& first, F level) {
  T inverse = 1 / first, correction = inverse, sum = inverse;
  for (int k = 1; k < most_terms; ++k) {
    const std::pair<T, T> parts = level(static_cast<double>(k));
    const T next = 1 / (parts.second + parts.first * inverse);
    correction *= -parts.first * inverse * next;
    inverse = next;
    sum += correction;
    if (is_negligible(correction, sum)) return sum;
  }
  return not_a_number;
}

/// The sum of `term` over the whole numbers, for terms with one peak. Over the samples of a smooth integrand that
/// vanishes at both ends it is the trapezoidal rule, which then converges exponentially.
template <class F> auto sum_outwards(double start, F term) {
  auto sum = term(start);
  for (const double direction : {1, -1}) {
    for (int k = 1;; ++k) {
      const auto next = term(start + direction * k);
      sum += next;
      if (is_negligible(next, sum)) break;
      if (k == most_terms) return decltype(sum){not_a_number};
    }
  }
  return sum;
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET::special
