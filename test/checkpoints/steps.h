// What the loops of these tests are made of.
#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <span>
#include <vector>

namespace sg = shardgrad;
using Vector = std::vector<double>;

inline double weighted(const Vector& u) {
  double total = 0;
  for (std::size_t i = 0; i < u.size(); ++i) total += std::sin(u[i] + static_cast<double>(i));
  return total;
}

inline Vector diffused(const Vector& u, double rate) {
  Vector next(u.size());
  for (std::size_t i = 0; i < u.size(); ++i) next[i] = u[i] + 0.1 * std::sin(rate * u[(i + 1) % u.size()] - u[i]);
  return next;
}
