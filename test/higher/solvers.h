// Each solver's result takes its derivative from a residual.
#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <vector>

namespace sg = shardgrad;

namespace solvers {

using Reals = std::vector<double>;

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double roots(const Reals& p) {
  return sg::map_reduce(sg::range(19), [&](std::size_t k) {
    const auto residual = [&](double y) {
      return y * y * y + p[0] * y + p[1] * std::sin(p[2] + static_cast<double>(k));
    };
    double low = -10, high = 10;
    for (int step = 0; step < 60; ++step) (residual((low + high) / 2) > 0 ? high : low) = (low + high) / 2;
    return std::exp(sg::implicit(low, residual));
  });
}

/// `drift` of zero makes the Jacobian symmetric.
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double chain(const Reals& p, std::size_t n, SG_CONST double drift,
                                                        int steps) {
  const auto step = [&](const Reals& u) {
    Reals next(n);
    for (std::size_t i = 0; i < n; ++i) {
      const double left = u[(i + n - 1) % n], right = u[(i + 1) % n];
      next[i] = 0.3 * p[0] * (left + right) + drift * left + 0.2 * std::tanh(p[1] * u[i]) +
                std::sin(p[2] * static_cast<double>(i % 7));
    }
    return next;
  };
  Reals guess(n);
  for (int k = 0; k < steps; ++k) guess = step(guess);
  const Reals u = sg::implicit(guess, [&](const Reals& v) {
    Reals residual = step(v);
    for (std::size_t i = 0; i < n; ++i) residual[i] -= v[i];
    return residual;
  });
  double total = 0;
  for (std::size_t i = 0; i < n; ++i) total += std::sin(u[i] + static_cast<double>(i));
  return total;
}

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double ring(const Reals& p, int steps) {
  const auto step = [&](const sg::Sharded<double>& u) {
    return sg::map(sg::zip(sg::range(u.size()), u, sg::roll(u, 1)), [&](std::size_t i, double own, double left) {
      return 0.4 * p[0] * std::tanh(left) + 0.2 * p[1] * own + std::sin(p[2] * static_cast<double>(i % 5));
    });
  };
  auto guess = sg::map(sg::range(29), [](std::size_t) { return 0.0; });
  for (int k = 0; k < steps; ++k) guess = step(guess);
  const auto u = sg::implicit(guess, [&](const sg::Sharded<double>& v) {
    return sg::map(sg::zip(v, step(v)), [](double a, double b) { return a - b; });
  });
  return sg::map_reduce(u, [](double v) { return v * v; });
}

/// Backward Euler, with a solve in each checkpointed step.
SG_DIFFERENTIABLE inline double stepped(const Reals& p) {
  Reals state{1, p[2]};
  SG_CHECKPOINT()
  for (int t = 0; t < 9; ++t) {
    const auto step = [&](const Reals& v) {
      return Reals{state[0] + 0.1 * p[0] * std::sin(v[1]), state[1] + 0.1 * p[1] * v[0]};
    };
    Reals guess = state;
    for (int k = 0; k < 30; ++k) guess = step(guess);
    state = sg::implicit(guess, [&](const Reals& v) {
      const Reals next = step(v);
      return Reals{next[0] - v[0], next[1] - v[1]};
    });
  }
  return state[0] * state[1];
}

/// Entry i of the residual is `diagonal * u[i] + u[i + 1] - u[i - 1] - b * i`, and zero solves it where b is zero.
SG_DIFFERENTIABLE inline double skewed(double b, std::size_t n, SG_CONST double diagonal) {
  return sg::implicit(Reals(n), [&](const Reals& u) {
    Reals residual(n);
    for (std::size_t i = 0; i < n; ++i)
      residual[i] = diagonal * u[i] + u[(i + 1) % n] - u[(i + n - 1) % n] - b * static_cast<double>(i);
    return residual;
  })[0];
}

/// Unknown i is `p[i % 3] * (i + 1)`, in its own unit. Every other unknown and every third equation has a far one.
SG_DIFFERENTIABLE SG_WITH(jvp) inline double in_units(const Reals& p, SG_CONST double unknowns,
                                                      SG_CONST double equations) {
  constexpr std::size_t n = 210;
  const auto unit = [&](std::size_t i) { return i % 2 == 0 ? 1 : unknowns; };
  const auto wanted = [&](std::size_t i) { return p[i % 3] * static_cast<double>(i + 1); };
  Reals guess(n);
  for (std::size_t i = 0; i < n; ++i) guess[i] = wanted(i) * unit(i);
  const Reals u = sg::implicit(guess, [&](const Reals& v) {
    const auto error = [&](std::size_t i) { return v[i] / unit(i) - wanted(i); };
    Reals residual(n);
    for (std::size_t i = 0; i < n; ++i)
      residual[i] = (i % 3 == 0 ? equations : 1) * (static_cast<double>(2 + i % 11) * error(i) - error((i + 2) % n));
    return residual;
  });
  double total = 0;
  for (std::size_t i = 0; i < n; ++i) total += u[i] / unit(i);
  return total;
}

SG_DIFFERENTIABLE inline double square_root(double x) {
  return sg::implicit(std::sqrt(x), [&](double y) { return y * y - x; });
}

} // namespace solvers
