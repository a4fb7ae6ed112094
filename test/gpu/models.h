// One model for each way in which a stage runs on a GPU. Most have the same parameters, so that they compile quickly.
#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <stdexcept>
#include <vector>

namespace model {

namespace sg = shardgrad;
using Vector = std::vector<double>;
using Row = std::span<const double>;

struct Series {
  double start;
  Vector readings;
};

struct Data {
  sg::Rows<double> X;
  sg::Sharded<double> y;
  sg::Sharded<int> index;
  sg::Sharded<Series> series;
  std::vector<Vector> table;
  const double* raw = nullptr;
  int steps = 3;
};

#define MODEL(name) SG_DIFFERENTIABLE inline double name(const Vector& w, [[maybe_unused]] SG_CONST const Data& data)

SG_WITH(hvp) MODEL(logistic) {
  return sg::map_reduce(sg::zip(data.X, data.y), [&](Row x, double y) {
    double z = w[x.size()];
    for (std::size_t j = 0; j < x.size(); ++j) z += w[j] * x[j];
    return std::log1p(std::exp(-y * z));
  });
}

inline constexpr std::size_t hidden = 20;

template <class Real> Real two_layers(const std::vector<Real>& w, std::span<const Real> x) {
  std::vector<Real> first(hidden), second(hidden);
  for (std::size_t i = 0; i < hidden; ++i)
    for (std::size_t j = 0; j < x.size(); ++j) first[i] += w[hidden * (hidden + 1) + i * x.size() + j] * x[j];
  for (std::size_t i = 0; i < hidden; ++i) first[i] = std::tanh(first[i] + w[i]);
  for (std::size_t i = 0; i < hidden; ++i)
    for (std::size_t j = 0; j < hidden; ++j) second[i] += w[hidden * (i + 1) + j] * first[j];
  Real total = 0;
  for (const Real each : second) total += each * each;
  return total;
}

MODEL(network) {
  return sg::map_reduce(data.X, [&](Row x) { return two_layers(w, x); });
}

SG_DIFFERENTIABLE inline float narrow_network(const std::vector<float>& w, SG_CONST const sg::Rows<float>& X) {
  return sg::map_reduce(X, [&](std::span<const float> x) { return two_layers(w, x); });
}

/// Each element adds to reals of its own choice, and all to a few.
MODEL(scattered) {
  return sg::map_reduce(sg::zip(data.index, data.y), [&](int index, double y) {
    double z = w[static_cast<std::size_t>(index) % w.size()];
    for (int k = 0; k < data.steps; ++k) z += std::sin(w[k] * y);
    return std::lgamma(2 + z * z);
  });
}

/// The entries of its gradient's product overlap.
MODEL(correlation) {
  return sg::map_reduce(data.X, [&](Row x) {
    Vector out(hidden);
    for (std::size_t i = 0; i < hidden; ++i)
      for (std::size_t j = 0; j < x.size(); ++j) out[i] += w[i + j] * x[j];
    double total = 0;
    for (const double each : out) total += std::sin(each);
    return total;
  });
}

SG_WITH(hvp) MODEL(pipeline) {
  const auto scores = sg::map(data.y, [&](double y) { return std::sin(w[0] * y) + w[1]; });
  const auto squares = sg::map(sg::zip(scores, data.y), [&](double s, double y) { return s * s * w[2] + y; });
  return sg::logsumexp(squares) + sg::max(scores) * sg::sum(squares) / static_cast<double>(scores.size());
}

/// Its stage reads what later steps overwrite, and so has to save.
MODEL(stepping) {
  Vector state{w[0], w[1]};
  for (int step = 0; step < 2; ++step) {
    state[step] += sg::map_reduce(data.y,
                                  [&](double y) {
                                    Vector history{y};
                                    for (int k = 0; k < data.steps + (y > 0); ++k)
                                      history.push_back(std::sin(history.back() * state[k % 2] + w[2]));
                                    return history.back() * history[history.size() / 2];
                                  }) /
                   static_cast<double>(data.y.size());
  }
  return state[0] * state[1];
}

MODEL(checkpointed) {
  sg::Sharded<double> u = data.y;
  Vector gain{w[0], w[1]};
  SG_CHECKPOINT(2) for (int step = 0; step < data.steps; ++step) {
    u = sg::map(u, [&](double v) { return std::sin(v * gain[step % 2] + w[2]); });
    gain[step % 2] += 0.01 * sg::sum(u);
  }
  return gain[0] * gain[1];
}

inline const Vector knots{0.3, -0.7, 1.1};

/// Its pointers are found as it runs: in ragged elements, in rows of a table, and in a global.
MODEL(ragged) {
  const std::vector<Vector> rows{{w[0], w[1]}, {w[2], w[0] * w[1], w[3]}};
  return sg::map_reduce(sg::zip(data.series, data.index), [&](const Series& series, int index) {
    double level = series.start;
    for (const double reading : series.readings)
      level = std::sin(level + reading * rows[index % 2].back()) * data.table[index % 3][1] + knots[index % 3];
    return level;
  });
}

[[gnu::pure]] double native_scale(double y);

MODEL(partly_native) {
  const auto first = sg::map(data.y, [&](double y) { return y * w[0]; });
  const auto second =
      sg::map(sg::zip(first, data.y), [&](double a, double y) { return std::sin(a) * native_scale(y); });
  return sg::map_reduce(second, [&](double b) { return b * b * w[1]; });
}

MODEL(through_raw_pointer) {
  return sg::map_reduce(data.index, [&](int index) {
    return std::sin(w[0] * (index < data.steps ? data.raw[index % 3] : 0.001 * index));
  });
}

MODEL(picky) {
  return sg::map_reduce(data.index, [&](int index) {
    if (index > w[1]) throw std::domain_error("too large: " + std::to_string(index));
    return w[0] * index;
  });
}

MODEL(in_tasks) {
  const auto branch = [&](std::size_t task) {
    const Vector own{w[task] * w[3], std::cos(w[task])};
    const auto points = sg::map(sg::range(70), [&](std::size_t i) { return own[i % 2] * 0.01 * i + w[i % 3]; });
    return sg::map_reduce(points, [&](double x) { return std::sin(x * w[task]); }) * w[task];
  };
  const auto [a, b] = sg::parallel([&] { return branch(0); }, [&] { return branch(1); });
  return 0.01 * a * b + sg::pmap_reduce(3, branch);
}

SG_DIFFERENTIABLE inline double by_columns(const sg::Sharded<double>& beta, SG_CONST const sg::Rows<double>& columns) {
  const Vector fitted =
      sg::accumulate(sg::zip(columns, beta), Vector(columns.cols()), [](Vector& total, Row column, double b) {
        for (std::size_t i = 0; i < column.size(); ++i) total[i] += b * column[i];
      });
  double squares = sg::map_reduce(beta, [](double b) { return b * b; });
  for (const double each : fitted) squares += std::sin(each);
  return squares;
}

SG_DIFFERENTIABLE inline sg::Sharded<double> scaled(double factor, SG_CONST const sg::Sharded<double>& xs) {
  return sg::map(xs, [&](double x) { return std::exp(factor * x); });
}

#undef MODEL

} // namespace model
