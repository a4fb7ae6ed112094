// Ordinary loops, which the tool rearranges. Each is a template, so that it also runs on dual numbers.
#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <stdexcept>
#include <vector>

namespace model {

using std::exp, std::log, std::sin, std::sqrt, std::tanh;
using Reals = std::vector<double>;

/// The iterations are independent only if each fills all of the scratch that it reads.
template <class T> T mixture_of(const std::vector<T>& p, const Reals& xs, std::size_t filled) {
  std::vector<T> scores(p.size(), 1);
  T total = 0;
  for (const double x : xs) {
    if (x > 5) throw std::domain_error(x > 6 ? "far out" : "out");
    for (std::size_t k = 0; k < filled; ++k) scores[k] = exp(p[k] * x);
    T sum = 0;
    for (std::size_t k = 0; k < p.size(); ++k) sum = sum + scores[k];
    scores.back() = log(sum);
    total = total + scores.back();
  }
  return total;
}

template <class T> T last_scores_of(const std::vector<T>& p, const Reals& xs, std::size_t wanted) {
  std::vector<T> scores(p.size()), results(xs.size());
  for (std::size_t i = 0; i < xs.size(); ++i) {
    for (std::size_t k = 0; k < p.size(); ++k) scores[k] = sin(p[k] * xs[i]);
    results[i] = scores.front() * scores.back();
  }
  T total = scores[wanted];
  for (const T& result : results) total = 0.5 * total + result;
  return total;
}

/// Each entry is final once it is written, until `is_reused` has them overwritten.
template <class T> T cholesky_of(const std::vector<T>& p, std::size_t n, bool is_reused) {
  std::vector<T> l(n * n);
  for (std::size_t i = 0; i < n; ++i)
    for (std::size_t j = 0; j <= i; ++j) {
      T rest = i == j ? 9 + p[i % p.size()] : 0.1 * p[(i + j) % p.size()];
      for (std::size_t k = 0; k < j; ++k) rest = rest + -(l[i * n + k] * l[j * n + k]);
      l[i * n + j] = i == j ? sqrt(rest) : rest / l[j * n + j];
    }
  T total = 0;
  for (T& entry : l) {
    if (is_reused) entry = sin(entry);
    total = total + entry;
  }
  return total;
}

template <class T> T nearest_of(const std::vector<T>& p, const Reals& xs, std::size_t width) {
  T total = 0;
  for (std::size_t start = 0; start + width <= xs.size(); start += width) {
    T best = 1e9;
    for (std::size_t centre = 0; centre + width <= p.size(); centre += width) {
      T distance = 0;
      for (std::size_t j = 0; j < width; ++j) distance = distance + sin(p[centre + j] + xs[start + j]) * p[centre + j];
      if (distance + -best < 0) best = distance;
    }
    total = total + best;
  }
  return total;
}

template <class T> T integration_of(const std::vector<T>& p, std::size_t cells, std::size_t steps) {
  std::vector<T> u(cells, p[0]), next(cells);
  u[0] = p[2];
  for (std::size_t step = 0; step < steps; ++step) {
    for (std::size_t i = 0; i < cells; ++i) {
      const T pull = u[(i + 1) % cells] * u[i];
      next[i] = u[i] + 1e-4 * (p[1] + -pull) / (1 + pull * pull);
    }
    u.swap(next);
  }
  return u[0] * u.back();
}

/// One layer, for each row of a matrix that is itself computed.
template <class T> T layer_of(const std::vector<T>& p, std::size_t rows, std::size_t width) {
  std::vector<T> in(rows * width), out(rows * width);
  for (std::size_t i = 0; i < in.size(); ++i) in[i] = sin(p[i % p.size()] + static_cast<double>(i));
  T state = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t unit = 0; unit < width; ++unit) {
      T sum = 0;
      for (std::size_t j = 0; j < width; ++j) sum = sum + p[unit * width + j] * in[row * width + j];
      out[row * width + unit] = sum;
    }
    for (std::size_t unit = 0; unit < width; ++unit) state = 0.9 * state + tanh(out[row * width + unit]);
  }
  return state;
}

/// Memory and time grow with the length.
template <class T> T series_of(const std::vector<T>& p, std::size_t length) {
  std::vector<T> states(length + 1, p[0]);
  for (std::size_t t = 0; t < length; ++t) states[t + 1] = sin(states[t] * p[1] + p[2]);
  return states[length] * states[length / 2];
}

template <class T> T formula_of(const std::vector<T>& p) { return p[0] > 0 ? exp(p[0] * p[1]) / p[2] : p[1] * p[1]; }

SG_DIFFERENTIABLE inline double mixture(const Reals& p, SG_CONST const Reals& xs, std::size_t filled) {
  return mixture_of(p, xs, filled);
}
SG_DIFFERENTIABLE inline double last_scores(const Reals& p, SG_CONST const Reals& xs, std::size_t wanted) {
  return last_scores_of(p, xs, wanted);
}
SG_DIFFERENTIABLE inline double cholesky(const Reals& p, std::size_t n) { return cholesky_of(p, n, false); }
SG_DIFFERENTIABLE inline double reused_cholesky(const Reals& p, std::size_t n) { return cholesky_of(p, n, true); }
SG_DIFFERENTIABLE inline double nearest(const Reals& p, SG_CONST const Reals& xs, std::size_t width) {
  return nearest_of(p, xs, width);
}
SG_DIFFERENTIABLE inline double integration(const Reals& p, std::size_t cells, std::size_t steps) {
  return integration_of(p, cells, steps);
}
SG_DIFFERENTIABLE inline double layer(const Reals& p, std::size_t rows, std::size_t width) {
  return layer_of(p, rows, width);
}
SG_DIFFERENTIABLE inline double all_series(const Reals& p, const std::vector<std::size_t>& lengths) {
  return shardgrad::map_reduce(shardgrad::range(lengths.size()),
                               [&](std::size_t i) { return series_of(p, lengths[i]); });
}
SG_DIFFERENTIABLE inline double formula(const Reals& p) { return formula_of(p); }

template <class T> T root(const T& x) {
  if constexpr (std::is_same_v<T, double>) return sqrt(x);
  else return x > 0 ? sqrt(x) : T(0);
}

/// Steps of a stencil with many products, on a grid that `p` fills. Where `dry` is 1, a zero cancels an infinite slope.
template <class T> T flow_of(const std::vector<T>& p, const Reals& dry, std::size_t side) {
  std::vector<T> now = p, next = p;
  for (int step = 0; step < 3; ++step) {
    for (std::size_t row = 1; row + 1 < p.size() / side; ++row)
      for (std::size_t i = row * side + 1; i + 1 < (row + 1) * side; ++i) {
        const T across = now[i - 1] * now[i + 1] / (2 + now[i] * now[i]), along = now[i - side] * now[i + side];
        next[i] = 0.5 * sin(across * along) + root((1 + along * along) * (1 - dry[i]));
      }
    std::swap(now, next);
  }
  T total = 0;
  for (const T& cell : now) total = total + cell * cell;
  return total;
}

SG_DIFFERENTIABLE inline double flow(const Reals& p, SG_CONST const Reals& dry, std::size_t side) {
  return flow_of(p, dry, side);
}

/// Two stencils whose neighbours have gaps between them. Only the first has products enough for explicit vectors.
template <class T> T ripples_of(const std::vector<T>& p) {
  const T gain = p[0], damping = p[1];
  std::vector<T> now = p, next = p;
  for (int step = 0; step < 2; ++step) {
    for (std::size_t i = 3; i + 9 < p.size(); ++i)
      next[i] = gain * now[i - 3] * now[i + 5] - damping * now[i] * now[i + 1] * now[i + 9];
    for (std::size_t i = 2; i + 1 < p.size(); ++i) now[i] = gain * (next[i - 2] + next[i + 1]) - next[i];
  }
  T total = 0;
  for (const T& cell : now) total = total + cell * cell;
  return total;
}

SG_DIFFERENTIABLE inline double ripples(const Reals& p) { return ripples_of(p); }

/// A step saves about 6 kB.
template <class T> T until_of(const std::vector<T>& p, double horizon) {
  std::vector<T> state(400, p[0]);
  T time = 0;
  while (time < horizon) {
    for (T& x : state) x = 0.999 * x + 0.001 * (p[1] - x * x * x) / (2 + x * x);
    time = time + p[2];
  }
  return state[7] * time;
}

SG_DIFFERENTIABLE inline double until(const Reals& p, SG_CONST double horizon) { return until_of(p, horizon); }

} // namespace model
