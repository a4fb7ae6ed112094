// The kinds of entry point, and the annotations on them.
#pragma once

#include "common.h"

#include <string>
#include <tuple>

SG_DIFFERENTIABLE inline double overloaded(double a) { return a * a; }
SG_DIFFERENTIABLE inline float overloaded(float a, int times = 3) { return a * times; }

namespace physics::springs {
SG_DIFFERENTIABLE inline double energy(std::span<const double> stretch, double stiffness) {
  return stiffness * stretch[0] * stretch[1];
}
} // namespace physics::springs

template <class T, int N> SG_DIFFERENTIABLE T product(const std::array<T, N>& factors) {
  return std::accumulate(factors.begin(), factors.end(), T(1), std::multiplies<>());
}
template double product<double, 3>(const std::array<double, 3>&);

enum class Activation { linear, square };
struct Layer {
  std::vector<Vector> weights;
  std::pair<float, int> bias;
  SG_CONST double rate;
  Activation activation;
  std::string name;
};
struct Output {
  Vector values;
  std::tuple<double, int> last;
};

SG_DIFFERENTIABLE inline Output forward(const std::vector<Layer>& layers, Vector values) {
  for (const Layer& layer : layers) {
    Vector next;
    for (const Vector& row : layer.weights) {
      const double sum =
          layer.rate * std::inner_product(row.begin(), row.end(), values.begin(), 0.0) + layer.bias.first;
      next.push_back(layer.activation == Activation::square ? sum * sum : sum);
    }
    values = std::move(next);
  }
  return {values, {2 * values.back(), 7}};
}

SG_DIFFERENTIABLE inline double scales_data(double scale, SG_CONST const Vector& data) {
  return scale * scale * data[0] * data[1];
}

struct Picks {
  Vector values;
  const int* pointed;
  SG_CONST const std::vector<int>& referred;
  std::pair<double, const int*> paired;
  std::vector<const int*> listed;
};
SG_DIFFERENTIABLE inline double picks(const Picks& p) {
  double total = 0;
  for (std::size_t k = 0; k < p.referred.size(); ++k)
    total += p.values[p.pointed[k]] + p.values[p.referred[k]] + p.values[p.paired.second[k]] + p.values[p.listed[0][k]];
  return total;
}

SG_DIFFERENTIABLE inline double stops(const Vector& x) {
  const Vector frozen = sg::stop_gradient(x);
  return x[0] * sg::stop_gradient(x[0] * x[1]) + frozen[1] * x[1];
}

struct Diagnostics {
  double largest;
  std::string label;
};
SG_DIFFERENTIABLE inline sg::WithAux<double, Diagnostics> with_aux(const Vector& x) {
  return {x[0] * x[1], {std::max(x[0], x[1]), "checked"}};
}

SG_DIFFERENTIABLE inline sg::WithAux<double, Vector> warm_started(const Vector& x, SG_CONST const Vector& start) {
  double total = 0;
  for (std::size_t i = 0; i < x.size(); ++i) total += std::exp(x[i]) * start[i];
  return {total, {start[0] + 1, start[1] + 1}};
}

// The tool never sees these two functions' bodies.
double hidden_dot(const Vector& a, std::span<const double> b);
Vector hidden_scale(const Vector& a, double factor, int power);

SG_PULLBACK_OF(hidden_dot)
inline void hidden_dot_pullback(const Vector& a, std::span<const double> b, const double& d_result, Vector& d_a,
                                Vector& d_b) {
  for (std::size_t i = 0; i < b.size(); ++i) {
    d_a[i] += d_result * b[i];
    d_b[i] += d_result * a[i];
  }
}

SG_PULLBACK_OF(hidden_scale)
inline void hidden_scale_pullback(const Vector& a, double factor, int power, const Vector& d_result, Vector& d_a,
                                  double& d_factor) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    d_a[i] += d_result[i] * std::pow(factor, power);
    d_factor += d_result[i] * a[i] * power * std::pow(factor, power - 1);
  }
}

SG_DIFFERENTIABLE inline Vector custom_rules(const Vector& x) {
  Vector v = x;
  for (int i = 0; i < 2; ++i) v = hidden_scale(v, v[i], 2);
  const double aliased = hidden_dot(v, v);
  v[0] = hidden_dot(x, std::span(v).subspan(1, 3));
  return {aliased, digest(v), hidden_dot({1, 2}, std::span(x).first(2))};
}

inline double miscounted(double v) { return v * v; }
SG_PULLBACK_OF(miscounted) inline void miscounted_pullback(double v, const double& d_result, double& d_v) {
  d_v += 3 * v * d_result;
}
SG_DIFFERENTIABLE inline double wrong_rule(double v) { return miscounted(v); }

// Fused with its adjoint, which adds several operations to the body that it is reading.
SG_DIFFERENTIABLE inline double fused_angles(const Vector& x) {
  return sg::map_reduce(sg::range(20),
                        [&](std::size_t i) { return std::cos(std::atan2(x[0] * i, 2 + std::cos(x[1]))); });
}

// Nothing but this signature names these types.
template <class T> struct Boxed {
  T content;
};
SG_DIFFERENTIABLE inline double ignores(double x, const Boxed<double>& boxed [[maybe_unused]],
                                        const sg::Rows<float>& rows [[maybe_unused]]) {
  return x * x;
}
