// Heun's method on a chain of 50,000 species for 400 steps, with no checkpoint mark.
#pragma once

#include "../draws.h"

namespace reactions {

using Vector = std::vector<double>;

struct Data {
  int steps;
};

inline void change(const Vector& rates, const Vector& amounts, Vector& slope) {
  slope[0] = 0;
  for (std::size_t i = 1; i < amounts.size(); ++i) slope[i] = rates[i] * amounts[i - 1] * (1 - amounts[i]);
}

SG_DIFFERENTIABLE inline double objective(const Vector& rates, SG_CONST const Data& data) {
  const std::size_t n = rates.size();
  const double dt = 1.0 / data.steps;
  Vector amounts(n, 0.2), ahead(n), first(n), second(n);
  for (int step = 0; step < data.steps; ++step) {
    change(rates, amounts, first);
    for (std::size_t i = 0; i < n; ++i) ahead[i] = amounts[i] + dt * first[i];
    change(rates, ahead, second);
    for (std::size_t i = 0; i < n; ++i) amounts[i] += 0.5 * dt * (first[i] + second[i]);
  }
  double total = 0;
  for (const double amount : amounts) total += amount * amount;
  return total;
}

inline Data make_data(int scale) { return {400 * scale}; }
inline Vector make_theta(const Data& /*data*/) { return uniform_vector(1, 50'000, 0.5, 2); }

} // namespace reactions
