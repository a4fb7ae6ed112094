// Each has a twin in serial.h.
#pragma once

#include "common.h"

namespace model {

/// Its state holds a rolled container from one step to the next.
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double ring(const Reals& x, std::size_t n, int k) {
  auto u = initial_shards(x, n), older = u;
  SG_CHECKPOINT(2)
  for (int step = 0; step < 5; ++step) {
    const auto next = sg::map(sg::zip(sg::roll(u, k), u, sg::roll(u, -1), older),
                              [&](double a, double b, double c, double d) { return mix(a, b, c) + x[2] * d; });
    older = sg::roll(u, 2);
    u = next;
  }
  return score(sg::roll(sg::roll(u, 1), k));
}

SG_DIFFERENTIABLE inline double plate(const Reals& x, std::size_t n, int k, std::size_t cols) {
  auto u = initial_rows(x, n, cols);
  SG_CHECKPOINT()
  for (int step = 0; step < 4; ++step)
    u = sg::map_rows(sg::zip(sg::roll(u, k), u, sg::roll(u, -1)), cols,
                     [&](std::span<double> out, Row a, Row b, Row c) {
                       for (std::size_t j = 1; j < cols; ++j) out[j] = mix(a[j], b[j - 1], c[j]) + x[2] * b[j];
                     });
  return score(u);
}

/// The nodes are rows. The `take` of one end is fused, and that of both is not.
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double graph(const Reals& x, std::size_t n) {
  const auto ends = sg::map(sg::range(3 * n), [&](std::size_t e) { return std::array{pick(e, n), e % n}; });
  const auto targets = sg::map(ends, [](const std::array<std::size_t, 2>& e) { return static_cast<int>(e[0]); });
  auto h = initial_rows(x, n, 2);
  SG_CHECKPOINT()
  for (int round = 0; round < 2; ++round) {
    const auto messages = sg::map_rows(sg::zip(sg::take(h, ends), sg::take(h, targets)), 2,
                                       [&](std::span<double> out, Row both, Row target) {
                                         out[0] = 0.1 * mix(target[0], both[2], both[3]);
                                         out[1] = 0.1 * x[2] * target[1] + 0.01 * both[1];
                                       });
    h = sg::scatter_add(n, targets, messages);
  }
  return score(h) + sg::take(h, std::vector<std::size_t>(2, n - 1))[3];
}

/// Both ends' rows share their copies, and the messages go straight to their sums.
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double features(const Reals& x, std::size_t n, std::size_t cols) {
  const auto from = sg::map(sg::range(5 * n), [&](std::size_t e) { return pick(e, n); });
  const auto to = sg::map(sg::range(5 * n), [&](std::size_t e) { return static_cast<int>(e % n); });
  const auto h = initial_rows(x, n, cols);
  const auto messages =
      sg::map_rows(sg::zip(sg::take(h, from), sg::take(h, to)), cols, [&](std::span<double> out, Row a, Row b) {
        for (std::size_t j = 0; j + 1 < cols; ++j) out[j + 1] = sin(a[j] * b[j + 1] + x[2]);
        for (std::size_t j = 1; j < cols; ++j) out[j] += 0.5 * out[j - 1];
      });
  return score(sg::scatter_add(n, to, messages)) / static_cast<double>(messages.size());
}

/// Its stage saves, since `gain` changes. One late element is so long that its chunk starts again, out of tiles.
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double restarted(const Reals& x, std::size_t n) {
  const auto to = sg::map(sg::range(n), [](std::size_t e) { return pick(e, 7); });
  Reals gain(x.begin(), x.end());
  const auto terms = sg::map(sg::range(n), [&](std::size_t e) {
    double y = initial(x, e);
    for (std::size_t k = 0; k < repeats(e, n); ++k) y = sin(y + gain[k % 3]);
    return std::array{y, x[2]};
  });
  for (double& each : gain) each *= 2;
  const auto sums = sg::scatter_add(7, to, terms);
  return gain[0] * score(sg::map(sums, [](const std::array<double, 2>& sum) { return 0.01 * sum[0] + 0.02 * sum[1]; }));
}

struct Term {
  double weight;
  std::array<double, 3> entries;
};

/// Its values hold an array, of which each element picks an entry as it runs.
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double one_of_three(const Reals& x, std::size_t n) {
  const auto to = sg::map(sg::range(n), [](std::size_t e) { return pick(e, 7); });
  const auto terms = sg::map(sg::range(n), [&](std::size_t e) {
    Term term{x[2], {x[0], x[0], x[0]}};
    term.entries[e % 3] *= initial(x, e);
    return term;
  });
  return score(sg::map(sg::scatter_add(7, to, terms), [](const Term& sum) { return sum.weight + sum.entries[1]; }));
}

struct Seeded {
  double value = 2;
};

/// With no terms, a `sum` gives 2 and a `scatter_add` zero. Neither has a slope.
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double of_nothing(const Reals& x, std::size_t n) {
  const auto terms = sg::map(sg::range(n), [&](std::size_t) { return Seeded{x[0]}; });
  const auto sums = sg::scatter_add(3, sg::map(sg::range(n), [](std::size_t) { return 1; }), terms);
  return x[1] * sg::sum(terms).value + sg::map_reduce(sums, [&](Seeded sum) { return x[2] * sum.value; });
}

struct Particle {
  float mass;
  int visits;
  double place;
};

SG_DIFFERENTIABLE inline double particles(const Reals& x, std::size_t n, int k) {
  const auto all = sg::map(sg::range(n), [&](std::size_t i) { return Particle{float(x[2]), 1, initial(x, i)}; });
  const auto picks = sg::map(sg::range(2 * n), [&](std::size_t e) { return pick(e, n); });
  const auto turns = sg::map(sg::range(2 * n), [&](std::size_t e) { return e % n; });
  const auto sums = sg::scatter_add(all.layout(), turns, sg::take(sg::roll(all, k), picks));
  const auto masses = sg::take(sg::map(all, [](const Particle& p) { return p.mass; }), picks);
  return score(sg::map(sums, [](const Particle& p) { return p.mass * p.place / p.visits; })) +
         sg::sum(sg::scatter_add(n, picks, masses));
}

/// Its state's elements are vectors, and each lists a different number of others.
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double ragged(const Reals& x, std::size_t n, int k) {
  const auto lists = sg::map(sg::range(n), [&](std::size_t i) {
    std::vector<int> list(i % 3);
    for (std::size_t j = 0; j < list.size(); ++j) list[j] = static_cast<int>(pick(i + j, n));
    return list;
  });
  auto u = sg::map(sg::range(n), [&](std::size_t i) { return Reals(1 + i % 2, initial(x, i)); });
  SG_CHECKPOINT(2)
  for (int step = 0; step < 4; ++step)
    u = sg::map(sg::zip(sg::roll(u, k), sg::take(u, lists)), [&](const Reals& own, const std::vector<Reals>& others) {
      Reals next = own;
      for (const Reals& other : others) next[0] = mix(next[0], other.back(), x[2]);
      return next;
    });
  return score(sg::map(u, [](const Reals& v) { return v.front() + 0.5 * v.back(); }));
}

template <class Real> struct Affine {
  Real scale, shift;
};

template <class Real> Affine<Real> then(const Affine<Real>& a, const Affine<Real>& b) {
  return {a.scale * b.scale, a.shift * b.scale + b.shift};
}

inline sg::Sharded<double> filtered(const sg::Sharded<double>& u, double gain) {
  const auto steps = sg::map(u, [&](double v) { return Affine<double>{gain * v, v}; });
  const auto states = sg::scan(steps, Affine<double>{1, 0}, [](const auto& a, const auto& b) { return then(a, b); });
  return sg::map(states, [](const Affine<double>& s) { return sin(s.scale + s.shift); });
}

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double recurrence(const Reals& x, std::size_t n) {
  auto u = initial_shards(x, n);
  SG_CHECKPOINT(2)
  for (int step = 0; step < 3; ++step) u = filtered(u, x[2]);
  return score(u);
}

SG_DIFFERENTIABLE inline double in_tasks(const Reals& x, std::size_t n, int k) {
  return sg::pmap_reduce(2, [&](std::size_t task) { return chain(x, n + task, k); });
}

// These have no twins.

SG_DIFFERENTIABLE inline sg::Sharded<double> smoothed(const sg::Sharded<double>& start, int steps) {
  auto u = start;
  for (int step = 0; step < steps; ++step)
    u = sg::map(sg::zip(sg::roll(u, 1), sg::roll(u, -1)), [](double a, double b) { return 0.5 * (a + b); });
  return sg::roll(u, 1);
}

SG_DIFFERENTIABLE inline double swayed(const sg::Sharded<double>& start) {
  auto u = start;
  for (int step = 0; step < 2; ++step)
    u = sg::map(sg::zip(u, sg::roll(u, 1)), [](double a, double b) { return 0.5 * a + 0.7 * std::sin(b); });
  return sg::map_reduce(u, [](double v) { return v * v; });
}

SG_DIFFERENTIABLE inline double looked_up(const sg::Sharded<double>& table, const Reals& replicated,
                                          SG_CONST const sg::Sharded<int>& keys) {
  return sg::map_reduce(sg::zip(sg::take(table, keys), keys), [&](double v, int key) { return v * replicated[key]; });
}

} // namespace model
