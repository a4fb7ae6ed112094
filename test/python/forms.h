// The forms that a signature can take.
#pragma once

#include <shardgrad/shardgrad.h>

#include <complex>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

SG_DIFFERENTIABLE inline double power(double a) { return a * a; }
/** In single precision. */
SG_DIFFERENTIABLE inline float power(float a, int times = 3) { return a * static_cast<float>(times); }

namespace physics::springs {
constexpr double usual = 2.5;
SG_DIFFERENTIABLE inline double energy(std::span<const double, 2> in, double lambda = usual) {
  return lambda * in[0] * in[1];
}
} // namespace physics::springs

template <class T, int N> SG_DIFFERENTIABLE T raised(T x, T start = T(N)) {
  for (int k = 0; k < N; ++k) start *= x;
  return start;
}
template double raised<double, 2>(double, double);
template double raised<double, 3>(double, double);

enum class Activation : char { None, square };

struct Labelled {
  std::string name = "layer";
};

/// One step of a network.
struct Layer : Labelled {
  struct Bias {
    float shift;
    int copies = 1;
  };

  std::vector<std::vector<double>> weights; // one row for each output
  Bias bias;
  SG_CONST double rate = 1;
  Activation activation = Activation::None;
};

struct Output {
  std::vector<double> values;
  std::tuple<double, int> last;
  std::string name;
};

SG_DIFFERENTIABLE inline Output forward(const std::vector<Layer>& layers, std::vector<double> values) {
  for (const Layer& layer : layers) {
    std::vector<double> next;
    for (const std::vector<double>& row : layer.weights) {
      double sum = static_cast<double>(layer.bias.shift) * layer.bias.copies;
      for (std::size_t j = 0; j < row.size(); ++j) sum += layer.rate * row[j] * values[j];
      next.push_back(layer.activation == Activation::square ? sum * sum : sum);
    }
    values = std::move(next);
  }
  return {values, {2 * values.back(), 7}, layers.back().name};
}

struct Line {
  double slope, offset;

  /// The height at `t`.
  SG_DIFFERENTIABLE SG_WITH(self) double height(double t) const { return slope * t + offset; }
};

struct Prices {
  std::unordered_map<std::string, double> of;
};

SG_DIFFERENTIABLE SG_WITH(jvp) inline double cost(const Prices& prices, const std::map<std::string, int>& basket) {
  double total = 0;
  for (const auto& [name, count] : basket) total += count * prices.of.at(name);
  return total;
}

struct Tree {
  std::vector<bool> flags;
  std::vector<Tree> children;
  unsigned char grid[2][2] = {};
  Activation modes[2] = {};
};

SG_DIFFERENTIABLE inline shardgrad::WithAux<double, std::pair<Tree, std::size_t>>
mixed(const std::vector<std::array<double, 2>>& points, std::complex<double> z, std::optional<double> scale,
      const Tree& tree, std::string_view text = "four") {
  double total = z.real() * z.imag();
  for (const std::array<double, 2>& point : points) total += point[0] * point[1];
  return {scale ? *scale * total : total, {tree, text.size()}};
}
