// The logs of normalising constants.
#pragma once

#include <shardgrad/distributions/logarithms.h>

namespace shardgrad::prelude::statistics {

/// lgamma(1 + x), also where adding 1 would round x away.
inline double lgamma1p(double x) {
  // The coefficients are zeta(k) / k.
  const double rest =
      0.40068563438653143 - x * (0.27058080842778455 - x * (0.20738555102867399 - x * 0.16955717699740819));
  return choose(x < 1e-3, x * (x * (pi * pi / 12 - x * rest) - std::numbers::egamma), std::lgamma(1 + x));
}

/// lgamma(x + step) - lgamma(x) by Stirling's series, for x >= 30.
inline double log_gamma_step(double x, double step) {
  const auto remainder = [](double z) {
    const double inverse = 1 / z, square = inverse * inverse;
    return inverse * (1.0 / 12 - square * (1.0 / 360 - square * (1.0 / 1260 - square * (1.0 / 1680))));
  };
  return (x - 0.5) * std::log1p(step / x) + step * (std::log(x + step) - 1) + (remainder(x + step) - remainder(x));
}

inline namespace exported {

inline double lbeta(double a, double b) {
  const double of_a = std::lgamma(a), of_b = std::lgamma(b), larger = a < b ? b : a;
  const double direct = of_a + of_b - std::lgamma(a + b);
  const double stepped = (a < b ? of_a : of_b) - log_gamma_step(larger < 30 ? 30 : larger, a < b ? a : b);
  return larger < 30 ? direct : stepped;
}

} // namespace exported

/// The log of (kinds + n - 1) choose n, for any positive real `kinds`.
inline double log_multichoose(double kinds, Count n) {
  return choose(n == 0, 0, -lbeta(kinds, n + 1) - std::log(kinds + n));
}

inline double log_choose(Count total, Count n) {
  return choose(either(n == 0, n == total), 0, -lbeta(n + 1, total - n + 1) - std::log1p(total));
}

/// log(I0(x)) - x, where I0 is the modified Bessel function, which itself overflows at 714.
inline double log_scaled_bessel_i0(double x) {
  const double low = x < 25 ? x : 25, high = x < 25 ? 25 : x;
  const double series = power_series<40>(low * low, [](double k) { return 0.25 / (k * k); });
  const double asymptotic = power_series<18>(1 / high, [](double k) { return (k - 0.5) * (k - 0.5) / (2 * k); });
  const double near = std::log(series) - low, far = std::log(asymptotic) - 0.5 * std::log(high) - log_root_two_pi;
  return x < 25 ? near : far;
}

} // namespace shardgrad::prelude::statistics
