// The models in plain loops on dual numbers, which owe nothing to the tool or the runtime.
#pragma once

#include "../distributed/dual.h"
#include "models.h"

namespace serial {

using Duals = std::vector<Dual>;
using model::mix, model::pick;

/// Where element i of a container that was rolled by k came from.
inline std::size_t before(std::size_t i, int k, std::size_t n) {
  const auto size = static_cast<long>(n);
  return static_cast<std::size_t>(((static_cast<long>(i) - k) % size + size) % size);
}

template <class F> auto tabulate(std::size_t n, F f) {
  std::vector<decltype(f(n))> values;
  for (std::size_t i = 0; i < n; ++i) values.push_back(f(i));
  return values;
}

inline Duals initial(const Duals& x, std::size_t n) {
  return tabulate(n, [&](std::size_t i) { return model::initial(x, i); });
}

inline Dual score(const Duals& u) {
  Dual total;
  for (std::size_t i = 0; i < u.size(); ++i) total = total + model::weight(i) * u[i] * u[i];
  return total;
}

inline Dual ring(const Duals& x, std::size_t n, int k) {
  Duals u = initial(x, n), older = u;
  for (int step = 0; step < 5; ++step) {
    const Duals next =
        tabulate(n, [&](std::size_t i) { return mix(u[before(i, k, n)], u[i], u[(i + 1) % n]) + x[2] * older[i]; });
    older = tabulate(n, [&](std::size_t i) { return u[before(i, 2, n)]; });
    u = next;
  }
  return score(tabulate(n, [&](std::size_t i) { return u[before(i, k + 1, n)]; }));
}

inline Dual plate(const Duals& x, std::size_t n, int k, std::size_t cols) {
  Duals u = initial(x, n * cols);
  for (int step = 0; step < 4; ++step)
    u = tabulate(n * cols, [&](std::size_t cell) {
      const std::size_t i = cell / cols, j = cell % cols;
      return j == 0 ? Dual()
                    : mix(u[before(i, k, n) * cols + j], u[cell - 1], u[(i + 1) % n * cols + j]) + x[2] * u[cell];
    });
  return score(u);
}

inline Dual graph(const Duals& x, std::size_t n) {
  Duals h = initial(x, 2 * n);
  for (int round = 0; round < 2; ++round) {
    Duals next(2 * n);
    for (std::size_t e = 0; e < 3 * n; ++e) {
      const std::size_t a = 2 * pick(e, n), b = 2 * (e % n);
      next[a] = next[a] + 0.1 * mix(h[a], h[b], h[b + 1]);
      next[a + 1] = next[a + 1] + (0.1 * x[2] + 0.01) * h[a + 1];
    }
    h = next;
  }
  return score(h) + h.back();
}

inline Dual features(const Duals& x, std::size_t n, std::size_t cols) {
  const Duals h = initial(x, n * cols);
  Duals sums(n * cols);
  for (std::size_t e = 0; e < 5 * n; ++e) {
    Dual message;
    for (std::size_t j = 1, a = pick(e, n) * cols, b = e % n * cols; j < cols; ++j) {
      message = sin(h[a + j - 1] * h[b + j] + x[2]) + 0.5 * message;
      sums[b + j] = sums[b + j] + message;
    }
  }
  return 0.2 / static_cast<double>(n) * score(sums);
}

inline Dual restarted(const Duals& x, std::size_t n) {
  Duals sums(7);
  for (std::size_t e = 0; e < n; ++e) {
    Dual y = model::initial(x, e);
    for (std::size_t k = 0; k < model::repeats(e, n); ++k) y = sin(y + x[k % 3]);
    sums[pick(e, 7)] = sums[pick(e, 7)] + 0.01 * y + 0.02 * x[2];
  }
  return 2.0 * x[0] * score(sums);
}

inline Dual one_of_three(const Duals& x, std::size_t n) {
  Duals sums(7);
  for (std::size_t e = 0; e < n; ++e)
    sums[pick(e, 7)] = sums[pick(e, 7)] + x[2] + (e % 3 == 1 ? x[0] * model::initial(x, e) : x[0]);
  return score(sums);
}

inline Dual of_nothing(const Duals& x, std::size_t n) {
  const Dual sum = static_cast<double>(n) * x[0];
  return (n == 0 ? 2.0 * x[1] : x[1] * sum) + x[2] * sum;
}

inline Dual particles(const Duals& x, std::size_t n, int k) {
  const Duals places = initial(x, n);
  const auto place = [&](std::size_t e) { return places[before(pick(e, n), k, n)]; };
  return score(tabulate(n, [&](std::size_t i) { return x[2] * (place(i) + place(i + n)); })) +
         2.0 * static_cast<double>(n) * x[2];
}

inline Dual ragged(const Duals& x, std::size_t n, int k) {
  auto u = tabulate(n, [&](std::size_t i) { return Duals(1 + i % 2, model::initial(x, i)); });
  for (int step = 0; step < 4; ++step)
    u = tabulate(n, [&](std::size_t i) {
      Duals next = u[before(i, k, n)];
      for (std::size_t j = 0; j < i % 3; ++j) next[0] = mix(next[0], u[pick(i + j, n)].back(), x[2]);
      return next;
    });
  return score(tabulate(n, [&](std::size_t i) { return u[i].front() + 0.5 * u[i].back(); }));
}

inline Dual recurrence(const Duals& x, std::size_t n) {
  Duals u = initial(x, n);
  for (int step = 0; step < 3; ++step) {
    model::Affine<Dual> state{1, 0};
    for (Dual& v : u) {
      state = then(state, {x[2] * v, v});
      v = sin(state.scale + state.shift);
    }
  }
  return score(u);
}

inline Dual chain(const Duals& x, std::size_t n, int k) {
  const Duals u = initial(x, n);
  Duals sums(n);
  for (std::size_t i = 0; i < n; ++i)
    sums[pick(i, n)] = sums[pick(i, n)] + mix(u[before(i, k, n)], u[i], u[pick(i, n)]);
  for (std::size_t i = 1; i < n; ++i) sums[i] = sums[i] + sums[i - 1];
  return score(sums);
}

} // namespace serial
