// The models of moves.h in plain loops on dual numbers.
#pragma once

#include "../distributed/dual.h"
#include "moves.h"

namespace serial {

using Duals = std::vector<Dual>;

inline constexpr std::size_t cols = 2;

/// Where element i of a container that was rolled by `shift` came from.
inline std::size_t before(std::size_t i, int shift, std::size_t n) {
  const auto size = static_cast<long>(n);
  return static_cast<std::size_t>(((static_cast<long>(i) - shift) % size + size) % size);
}

inline Dual plate(const Duals& x, const moves::Vector& start, int shift, int steps) {
  const std::size_t n = start.size() / cols;
  Duals u(start.begin(), start.end());
  for (int step = 0; step < steps; ++step) {
    const Duals old = u;
    for (std::size_t k = 0; k < u.size(); ++k)
      u[k] = moves::mix(old[before(k / cols, shift, n) * cols + k % cols], old[(k / cols + 1) % n * cols] + x[1], x[0]);
  }
  Dual total;
  for (std::size_t k = 0; k < u.size(); k += cols) total = total + u[k] * u[k + 1] * start[k];
  return total;
}

inline Dual flow(const Duals& start, const std::vector<std::array<int, 2>>& ends, int steps) {
  Duals h = start;
  for (int step = 0; step < steps; ++step) {
    Duals next(h.size());
    for (const auto& [a, b] : ends) {
      next[a] = next[a] + 0.1 * h[b];
      next[b] = next[b] + 0.1 * sin(h[a]);
    }
    h = next;
  }
  Dual total;
  for (std::size_t i = 0; i < h.size(); ++i) total = total + h[i] * h[i] * start[i];
  return total;
}

inline Dual narrow(const Duals& x, const std::vector<std::size_t>& targets, std::size_t n) {
  moves::Vector counts(n);
  for (const std::size_t i : targets) ++counts[i];
  Dual total;
  for (const std::size_t i : targets)
    total = total + x[0] * x[1] * (counts[i] * counts[i] * static_cast<double>(before(i, -1, n) % 5 * (i % 5)));
  return total;
}

inline Dual partly_on_host(const Duals& x, std::size_t n) {
  const auto u = [&](std::size_t i) { return sin(x[0] * static_cast<double>(i) + x[1]); };
  Dual total;
  for (std::size_t i = 0; i < n; ++i)
    total = total + u(before(i, -1, n)) * u(before(i, 3, n)) * std::ilogb(static_cast<double>(before(i, 2, n) + 1));
  return total;
}

} // namespace serial
