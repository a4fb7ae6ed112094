// Bodies that keep their own vectors, or that hold something which runs one lane at a time. They are templates so that
// tests can run them on Duals.
#pragma once

#include "bodies.h"

#include <random>

namespace model {

/// Two layers whose outputs are appended, and replace a copy of data.
struct Appends {
  template <class Real> Real operator()(const std::vector<Real>& w, std::size_t i, double x) const {
    const int width = static_cast<int>(w.size()) / 4;
    std::vector<Real> in(width, x), large;
    for (int layer = 0; layer < 2; ++layer) {
      std::vector<Real> out;
      for (int u = 0; u < width; ++u) {
        Real z = 0;
        for (int j = 0; j < width; ++j) z = z + w[layer * width + u + j] * in[j];
        out.push_back(tanh(z));
        if (z > 0.1 * static_cast<double>(i % 3)) large.push_back(z);
      }
      in = std::move(out);
    }
    return large.empty() ? in[0] : in.back() * large.back() + large[large.size() / 2];
  }
};

/// A table of vectors, filled from weights that are the same for each element.
struct Table {
  template <class Real> Real operator()(const std::vector<Real>& w, std::size_t i, double x) const {
    std::vector<Real> weights(w.size());
    for (std::size_t k = 0; k < w.size(); ++k) weights[k] = exp(w[k]);
    std::vector<std::vector<Real>> table(3, std::vector<Real>(w.size(), x));
    for (std::size_t t = 1; t < table.size(); ++t)
      for (std::size_t k = 0; k < w.size(); ++k) table[t][k] = sin(table[t - 1][(k + t) % w.size()] * weights[k]);
    if (i % 3 == 0) table[1].swap(table[2]);
    return table[1][0] * table[2][i % w.size()];
  }
};

/// A matrix product and a dot product in a loop whose length differs.
struct Recurrence {
  template <class Real> Real operator()(const std::vector<Real>& w, std::size_t i, double x) const {
    const std::size_t width = w.size() / 10;
    std::vector<Real> state(width, x);
    Real y = 0;
    for (std::size_t t = 0; t < i % 4; ++t) {
      std::vector<Real> next(width);
      for (std::size_t u = 0; u < width; ++u) {
        Real z = 0;
        for (std::size_t j = 0; j < width; ++j) z = z + w[u * width + j] * state[j];
        next[u] = tanh(z);
      }
      state = std::move(next);
      for (std::size_t j = 0; j < width - i % 2; ++j) y = y + state[j] * w[width * width + j];
    }
    return y * state[0];
  }
};

template <class Real> Real nested_sine(const Real* x, std::size_t depth) {
  return depth == 0 ? x[0] : sin(x[1] * nested_sine(x, depth - 1));
}

/// Random numbers, a recursive call, and a pointer that leads to the parameters for some elements only.
struct ByLane {
  template <class Real> Real operator()(const std::vector<Real>& w, std::size_t i, double x) const {
    sg::Rng rng(5, i);
    const Real own[] = {w[0] * x, w[1] + std::ldexp(static_cast<double>(rng() >> 11), -53)};
    const Real* const either = i % 3 == 0 ? w.data() + 1 : own;
    const Real y = either[0] * either[1];
    return x > 0 ? y + nested_sine(own, i % 4) : y * std::normal_distribution<double>()(rng);
  }
};

SG_DIFFERENTIABLE inline double appends(const std::vector<double>& w, SG_CONST const sg::Sharded<double>& xs) {
  return sg::map_reduce(numbered(xs), at<Appends>(w));
}

SG_DIFFERENTIABLE inline double table(const std::vector<double>& w, SG_CONST const sg::Sharded<double>& xs) {
  return sg::map_reduce(numbered(xs), at<Table>(w));
}

SG_DIFFERENTIABLE inline double recurrence(const std::vector<double>& w, SG_CONST const sg::Sharded<double>& xs) {
  return sg::sum(sg::map(numbered(xs), at<Recurrence>(w)));
}

SG_DIFFERENTIABLE inline double by_lane(const std::vector<double>& w, SG_CONST const sg::Sharded<double>& xs) {
  return sg::map_reduce(numbered(xs), at<ByLane>(w));
}

/// Stages that save: one makes vectors, and one reads a vector that changes afterwards.
template <class Real> std::vector<Real> features_of(const std::vector<Real>& w, std::size_t i, double x) {
  std::vector<Real> features(2 + i % 2, Recurrence()(w, i, x));
  features[1] = sin(features[1] * w[i % 5]);
  return features;
}

SG_DIFFERENTIABLE inline double saved(const std::vector<double>& w, SG_CONST const sg::Sharded<double>& xs) {
  const auto features = sg::map(numbered(xs), [&](std::size_t i, double x) { return features_of(w, i, x); });
  std::vector<double> scales = w;
  for (int pass = 0; pass < 2; ++pass)
    scales[pass] =
        sg::map_reduce(features, [&](const std::vector<double>& f) { return f[1] * f.back() * scales[f.size() - 2]; });
  return scales[1];
}

/// A histogram with weights, and a sum that every element adds to.
template <class Real> void add_to_bins(std::vector<Real>& bins, const std::vector<Real>& w, std::size_t i, double x) {
  bins[0] = bins[0] + w[0];
  if (x > -0.5) bins[1 + i % 3] = bins[1 + i % 3] + exp(w[i % 2] * x);
}

SG_DIFFERENTIABLE inline double histogram(const std::vector<double>& w, SG_CONST const sg::Sharded<double>& xs) {
  const auto bins =
      sg::accumulate(numbered(xs), std::vector<double>(4, w[1]),
                     [&](std::vector<double>& total, std::size_t i, double x) { add_to_bins(total, w, i, x); });
  return bins[0] * bins[1] + log(bins[2]) * bins[3];
}

/// Each element reads one weight, and one row of `width` weights, of a vector that may be huge.
inline auto lookup(const std::vector<double>& w, std::size_t width) {
  return [&w, width](std::size_t place) {
    double squares = 0;
    for (std::size_t j = 0; j < width; ++j) squares += w[place + j] * w[place + j];
    return 3 * w[place / 2] + squares + w[0];
  };
}

SG_DIFFERENTIABLE inline double lookups(const std::vector<double>& w, std::size_t width, bool in_two_stages,
                                        SG_CONST const sg::Sharded<std::size_t>& places) {
  return 2 * (in_two_stages ? sg::sum(sg::map(places, lookup(w, width))) : sg::map_reduce(places, lookup(w, width)));
}

template <class Real> Real nested_sines(Real y, std::size_t depth) {
  return depth == 0 ? y : sin(nested_sines(y, depth - 1)) * y;
}

/// Both arms of two branches on one condition make calls that save.
struct CallsInBothArms {
  template <class Real> Real operator()(const std::vector<Real>& w, std::size_t i, double x) const {
    static constexpr std::size_t depths[] = {1, 3, 2};
    const Real u = w[0] * x, v = w[1] * x;
    const Real first = x > 0 ? nested_sines(u, 2) : exp(nested_sines(u, 3));
    const std::size_t depth = depths[i % 3];
    return first + (x > 0 ? nested_sines(v, depth) : tanh(nested_sines(v, depth)));
  }
};

SG_DIFFERENTIABLE inline double calls_in_both_arms(const std::vector<double>& w,
                                                   SG_CONST const sg::Sharded<double>& xs) {
  return sg::map_reduce(numbered(xs), at<CallsInBothArms>(w));
}

inline void fill_multiples(double* values, double x, int count) {
  if (count == 0) return;
  fill_multiples(values, x, count - 1);
  values[count - 1] = x * count;
}

/// Adds to one number between the reads of it and of its neighbour, in memory that is not interleaved.
struct Leapfrog {
  template <class Real> Real operator()(const std::vector<Real>& w, std::size_t, double x) const {
    double state[3];
    fill_multiples(state, x, 3);
    Real y = 0;
    for (const Real& weight : w) {
      state[0] += 0.1 * state[1];
      state[1] -= 0.1 * state[0];
      y = y + weight * state[2];
    }
    return y * state[1];
  }
};

SG_DIFFERENTIABLE inline double leapfrog(const std::vector<double>& w, SG_CONST const sg::Sharded<double>& xs) {
  return sg::map_reduce(numbered(xs), at<Leapfrog>(w));
}

/// Adds to its result by a load and a store, and through a pointer that may lead to its own memory instead.
SG_DIFFERENTIABLE inline double added_rows(double w, std::size_t count, std::size_t cols) {
  const auto rows = sg::make_rows<double>(count, cols, [&](std::size_t i, std::span<double> row) {
    std::vector<double> spare(cols);
    for (std::size_t k = 0; k < 2 * cols; ++k) ((i + k) % 3 == 0 ? row.data() : spare.data())[k % cols] += 1;
    for (std::size_t k = 0; k < cols; ++k) row[k] = sg::stop_gradient(row[k]) + 1;
    row[0] = row[1] + spare[1];
  });
  return w * sg::map_reduce(rows, [](std::span<const double> row) { return row[0]; });
}

} // namespace model
