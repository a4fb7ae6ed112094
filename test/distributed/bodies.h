// Bodies whose elements take different paths through a tile. They are templates so that tests can run them on Duals.
#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <stdexcept>

namespace sg = shardgrad;

namespace model {

using std::exp, std::log, std::sin, std::sqrt, std::tanh;

struct Branches {
  template <class Real> Real operator()(const std::vector<Real>& w, std::size_t i, double x) const {
    if (i % 7 == 3) return w[0];
    Real y = w[1] * x;
    if (y > 0.25) {
      y = exp(-y) * w[2];
      if (i % 2 == 0) return y * y;
    } else if (x < -0.5) {
      y = y * w[3];
    }
    return y + w[4] * y;
  }
};

struct Loops {
  template <class Real> Real operator()(const std::vector<Real>& w, std::size_t i, double x) const {
    Real y = x;
    for (std::size_t k = 0; k < i % 6; ++k) {
      if (k == i % 4) continue;
      y = y * w[k] + w[k + 1];
      if (y > 1.2) break;
    }
    y = y * y + 0.01;
    while (y < 2) y = y * (1.5 + w[0] * w[0]);
    return y;
  }
};

/// Neighbouring elements read the same parameter, so their adjoints collide within a tile.
struct Gathers {
  template <class Real> Real operator()(const std::vector<Real>& w, std::size_t i, double x) const {
    std::vector<Real> own(2 + i % 3);
    for (std::size_t k = 0; k < own.size(); ++k) own[k] = w[(i / 3 + k * k) % w.size()] * x;
    own[i % 2] = own[i % 2] * own.back();
    // An element that skips this would read far out of bounds, and divide by zero.
    if (i < w.size() && i % 5 != 0) own[0] = own[0] + w[w.size() - 1 - i] * w[7 / (i % 5)];
    // Adjacent entries, which only some elements read.
    if (i / 2 + 1 < w.size()) own[1] = own[1] + w[i / 2] * w[i / 2 + 1];
    return own[0] * own[1];
  }
};

struct UnusedNaN {
  template <class Real> Real operator()(const std::vector<Real>& w, std::size_t i, double x) const {
    const Real root = sqrt(w[0] * w[0] * x), pole = w[1] / static_cast<double>(i % 4);
    Real y = x > 0 ? root * log(w[2] * w[2] * x) : w[3];
    if (i % 4 != 0) y = y + pole;
    return y;
  }
};

/// A layer of 5 units on 9 features, with offsets into one parameter vector.
struct Layer {
  template <class Real> Real operator()(const std::vector<Real>& w, std::size_t, double x) const {
    const std::size_t units = w.size() / 10, width = w.size() / units - 1;
    std::vector<Real> features(width);
    for (std::size_t j = 0; j < width; ++j) features[j] = sin(w[0] * x + static_cast<double>(j));
    Real y = 0;
    for (std::size_t u = 0; u < units; ++u) {
      Real z = w[u];
      for (std::size_t j = 0; j < width; ++j) z = z + w[units + u * width + j] * features[j];
      y = y + tanh(z);
    }
    return y;
  }
};

/// The last bit of each function decides an index.
struct RoundNumbers {
  template <class Real> Real operator()(const std::vector<Real>& w, std::size_t i, double) const {
    const std::size_t k = i % 16;
    const auto side = static_cast<std::size_t>(std::cbrt(static_cast<double>(k * k * k)));
    const auto bits = static_cast<std::size_t>(std::log(static_cast<float>(1U << k)) / std::log(2.0F));
    return w[side] * w[bits];
  }
};

template <class Body> auto at(const std::vector<double>& w) {
  return [&w](std::size_t i, double x) { return Body()(w, i, x); };
}

inline auto numbered(const sg::Sharded<double>& xs) { return sg::zip(sg::range(xs.layout()), xs); }

SG_DIFFERENTIABLE inline double branches(const std::vector<double>& w, SG_CONST const sg::Sharded<double>& xs) {
  return sg::map_reduce(numbered(xs), at<Branches>(w));
}

SG_DIFFERENTIABLE inline double gathers(const std::vector<double>& w, SG_CONST const sg::Sharded<double>& xs) {
  return sg::map_reduce(numbered(xs), at<Gathers>(w));
}

SG_DIFFERENTIABLE inline double unused_nan(const std::vector<double>& w, SG_CONST const sg::Sharded<double>& xs) {
  return sg::map_reduce(numbered(xs), at<UnusedNaN>(w));
}

SG_DIFFERENTIABLE inline double layer(const std::vector<double>& w, SG_CONST const sg::Sharded<double>& xs) {
  return sg::map_reduce(numbered(xs), at<Layer>(w));
}

SG_DIFFERENTIABLE inline double round_numbers(const std::vector<double>& w, SG_CONST const sg::Sharded<double>& xs) {
  return sg::map_reduce(numbered(xs), at<RoundNumbers>(w));
}

SG_DIFFERENTIABLE SG_WITH(hvp) inline double log_gammas(double shape, std::size_t count) {
  return sg::map_reduce(sg::range(count),
                        [&](std::size_t i) { return std::lgamma(shape + static_cast<double>(i % 2)); });
}

/// In two stages, so that the adjoint is a pass of its own.
SG_DIFFERENTIABLE inline double loops(const std::vector<double>& w, SG_CONST const sg::Sharded<double>& xs) {
  return sg::sum(sg::map(numbered(xs), at<Loops>(w)));
}

SG_DIFFERENTIABLE inline float in_float(const std::vector<float>& w, float scale, double shift,
                                        SG_CONST const sg::Sharded<float>& xs) {
  return sg::map_reduce(xs, [&](float x) {
    if (x > 100) throw std::out_of_range(x > 200 ? "far too large" : "too large");
    return scale * w[x < 0 ? 0 : 1] * x + static_cast<float>(shift);
  });
}

inline thread_local int per_thread = 0;
bool is_on_this_thread(const int* address);

SG_DIFFERENTIABLE inline double own_thread_count(double w, std::size_t count) {
  return sg::map_reduce(sg::range(count), [&](std::size_t) { return is_on_this_thread(&per_thread) ? w : 0.0; });
}

} // namespace model
