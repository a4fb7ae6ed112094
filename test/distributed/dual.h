// Forward-mode numbers: derivatives that owe nothing to the tool.
#pragma once

#include <cmath>
#include <compare>
#include <vector>

struct Dual {
  double value, slope;

  Dual(double value = 0, double slope = 0) : value(value), slope(slope) {}

  friend Dual operator-(Dual x, Dual y) { return {x.value - y.value, x.slope - y.slope}; }
  friend Dual operator-(Dual x) { return {-x.value, -x.slope}; }
  friend Dual operator+(Dual x, Dual y) { return {x.value + y.value, x.slope + y.slope}; }
  friend Dual operator*(Dual x, Dual y) { return {x.value * y.value, x.slope * y.value + x.value * y.slope}; }
  friend Dual operator/(Dual x, Dual y) { return x * Dual(1 / y.value, -y.slope / (y.value * y.value)); }
  friend std::partial_ordering operator<=>(Dual x, double y) { return x.value <=> y; }
  friend Dual exp(Dual x) { return {std::exp(x.value), x.slope * std::exp(x.value)}; }
  friend Dual log(Dual x) { return {std::log(x.value), x.slope / x.value}; }
  friend Dual sin(Dual x) { return {std::sin(x.value), x.slope * std::cos(x.value)}; }
  friend Dual sqrt(Dual x) { return {std::sqrt(x.value), x.slope / (2 * std::sqrt(x.value))}; }
  friend Dual tanh(Dual x) { return {std::tanh(x.value), x.slope / std::pow(std::cosh(x.value), 2)}; }
};

struct Expected {
  double value = 0;
  std::vector<double> gradient;
};

/// Runs `f` on a vector of Duals, once for each entry of `point`.
template <class F> Expected by_duals(const std::vector<double>& point, F f) {
  Expected expected;
  for (std::size_t k = 0; k < point.size(); ++k) {
    std::vector<Dual> seeded(point.begin(), point.end());
    seeded[k].slope = 1;
    const Dual result = f(seeded);
    expected.value = result.value;
    expected.gradient.push_back(result.slope);
  }
  return expected;
}
