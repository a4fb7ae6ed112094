// Entry points that between them use every differentiable operation.
#pragma once

#include "probe.h"

#include <shardgrad/shardgrad.h>

#include <array>
#include <cmath>

namespace model {

SG_DIFFERENTIABLE inline double least_squares(const std::vector<double>& w, SG_CONST const sg::Rows<double>& X,
                                              SG_CONST const sg::Sharded<double>& y) {
  return sg::map_reduce(sg::zip(X, y), [&](std::span<const double> x, double target) {
    double residual = -target;
    for (std::size_t j = 0; j < x.size(); ++j) residual += w[j] * x[j];
    return residual * residual;
  });
}

SG_DIFFERENTIABLE inline std::array<double, 3> extremes(const sg::Sharded<double>& xs) {
  return {sg::max(xs), sg::min(xs), sg::logsumexp(xs)};
}

struct Moments {
  double scaled;
  std::vector<double> powers;
  int count;
};

SG_DIFFERENTIABLE inline Moments moments(double scale, const sg::Sharded<double>& xs) {
  return sg::map_reduce(xs, [&](double x) { return Moments{scale * x, {x * x, x * x * x}, 1}; });
}

struct Polynomial {
  double value, next_power;
};

/// Joining two runs of terms does not commute.
SG_DIFFERENTIABLE inline double polynomial(const sg::Sharded<double>& coefficients, double x) {
  const auto join = [](Polynomial low, Polynomial high) {
    return Polynomial{low.value + low.next_power * high.value, low.next_power * high.next_power};
  };
  return sg::map_reduce(coefficients, [&](double c) { return Polynomial{c, x}; }, Polynomial{0, 1}, join).value;
}

SG_DIFFERENTIABLE inline double ragged(const std::vector<std::vector<double>>& table,
                                       const sg::Sharded<std::vector<double>>& series) {
  return sg::map_reduce(series, [&](const std::vector<double>& values) {
    double total = 0;
    for (std::size_t j = 0; j < values.size(); ++j) total += table[values.size()][j] * values[j] * values[j];
    return total;
  });
}

SG_DIFFERENTIABLE inline sg::Sharded<double> scores(const sg::Rows<double>& X, std::span<const double> w,
                                                    const sg::Sharded<double>& gains) {
  return sg::map(sg::zip(X, gains), [&](std::span<const double> x, double gain) {
    double score = 0;
    for (std::size_t j = 0; j < x.size(); ++j) score += w[j] * x[j];
    return gain * score;
  });
}

SG_DIFFERENTIABLE inline sg::Rows<double> either(const sg::Rows<double>& A, const sg::Rows<double>& B, bool first) {
  return first ? A : B;
}

/// `start` plus the transpose of `A` times `z`.
SG_DIFFERENTIABLE inline std::vector<double> project(const std::vector<double>& start, const sg::Sharded<double>& z,
                                                     SG_CONST const sg::Rows<double>& A) {
  return sg::accumulate(sg::zip(A, z), start, [](std::vector<double>& total, std::span<const double> a, double weight) {
    for (std::size_t j = 0; j < a.size(); ++j) total[j] += a[j] * weight;
  });
}

/// Each step has several stages, and every other one goes through replicated code.
SG_DIFFERENTIABLE inline double relax(const std::vector<double>& start, int steps) {
  sg::Sharded<double> state = sg::shard(start);
  for (int step = 0; step < steps; ++step) {
    if (step % 2 == 0) {
      std::vector<double> all = sg::gather(state);
      for (std::size_t i = 1; i < all.size(); ++i) all[i] += all[i - 1];
      state = sg::shard(all);
    }
    const double total = sg::sum(state);
    state = sg::map(state, [&](double x) { return std::sin(x / total); });
  }
  return sg::reduce(state, 0, [](double a, double b) { return a + b + a * b; });
}

SG_DIFFERENTIABLE inline double probed_elements(double x, std::size_t n) {
  return sg::map_reduce(sg::range(n), [&](std::size_t i) { return probe(x * x, i); });
}

/// The sum of (i + 1) * x^i over the tasks.
SG_DIFFERENTIABLE inline double probed_tasks(double x, std::size_t n) {
  const std::vector<double> powers = sg::pmap(n, [&](std::size_t i) {
    double power = 1;
    for (std::size_t k = 0; k < i; ++k) power *= x;
    return probe(power, i);
  });
  return sg::pmap_reduce(
      n, [&](std::size_t i) { return sg::map_reduce(sg::range(i + 1), [&](std::size_t) { return powers[i]; }); });
}

SG_DIFFERENTIABLE inline double stacked_branches(const std::vector<double>& w, double state, int steps) {
  for (int step = 0; step < steps; ++step) {
    const auto [left, right] = sg::parallel([&] { return std::sin(w[step] * state); },
                                            [&] { return std::array{w.back() * state, w[step + 1]}; });
    state = left + right[0] * right[1];
  }
  return state;
}

/// Every rank brings one number, its rank plus one.
SG_DIFFERENTIABLE inline double makes_its_data(double a, SG_CONST const sg::Sharded<double>& ys) {
  const auto rows = sg::make_rows<double>(ys.size(), 2, [](std::size_t i, std::span<double> row) { row[1] = i; });
  const double shared = sg::broadcast(sg::rank() + 2.0) * sg::on_root([] { return 5.0; });
  const auto pairs = sg::zip(sg::batch(sg::shuffle(rows, 7), 0, 1), sg::shuffle(ys, 7));
  const double paired = sg::map_reduce(pairs, [&](std::span<const double> row, double y) { return a * row[1] * y; });
  return paired + a * shared + a * sg::sum(sg::from_local(std::vector<double>{sg::rank() + 1.0}));
}

SG_DIFFERENTIABLE inline double ragged(double scale, SG_CONST const sg::Sharded<std::vector<double>>& rows) {
  return sg::sum(sg::map(rows, [&](const std::vector<double>& row) { return scale * row.back(); }));
}

/// Each rank brings one element, from a buffer that the next pass refills.
SG_DIFFERENTIABLE inline double refilled(double scale, int passes) {
  std::vector<double> buffer(1);
  double total = 0;
  for (int pass = 1; pass <= passes; ++pass) {
    buffer[0] = pass;
    total += sg::sum(sg::map(sg::borrow(buffer), [&](double x) { return scale * x; }));
  }
  SG_CHECKPOINT(2)
  for (int pass = 1; pass <= passes; ++pass) {
    buffer[0] = 10 * pass;
    total += sg::sum(sg::map(sg::borrow(buffer), [&](double x) { return scale * x; }));
  }
  return total;
}

/// The elements point into a vector, which changes and ends before their adjoints run.
SG_DIFFERENTIABLE inline double through_views(double scale, const sg::Sharded<double>& xs) {
  std::vector<double> table{1, 2, 3};
  const auto views = sg::map(xs, [&](double x) { return std::span<const double>(table).subspan(x > 0 ? 1 : 0); });
  const auto term = [&](std::span<const double> view, double x) { return scale * view[1] * x; };
  double total = sg::map_reduce(sg::zip(views, xs), term);
  SG_CHECKPOINT(2)
  for (int pass = 0; pass < 3; ++pass) {
    table[2] *= 10;
    total += sg::map_reduce(sg::zip(views, xs), term);
  }
  return total;
}

SG_DIFFERENTIABLE inline double resharded_data(const sg::Sharded<double>& xs, bool takes_xs) {
  sg::Sharded<double> chosen = sg::map(sg::range(xs.size()), [](std::size_t i) { return i + 1.0; });
  if (takes_xs) chosen = xs;
  return sg::gather(sg::reshard(chosen, xs.layout()))[0] * sg::sum(xs);
}

} // namespace model
