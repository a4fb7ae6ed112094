// Functions with rules. Those that are only declared are defined in functions.cpp.
#pragma once

#include "../language/common.h"

#include <string>

// Templates.

template <class T> T cube(T x);
template <class T> SG_PULLBACK_OF(cube) void cube_pullback(T x, const T& d, T& d_x) { d_x += d * 3 * x * x; }
SG_PUSHFORWARD_OF(cube) auto cube_pushforward(auto x, auto d_x) { return 3 * x * x * d_x; }

template <int N> double power(double x);
template <int N> SG_PULLBACK_OF(power) void power_pullback(double x, const double& d, double& d_x) {
  d_x += d * N * std::pow(x, N - 1);
}
template <int N> SG_PUSHFORWARD_OF(power) double power_pushforward(double x, double d_x) {
  return N * std::pow(x, N - 1) * d_x;
}

double squares(std::span<const double> v);
double squares(const std::array<double, 2>& v);
SG_PULLBACK_OF(squares) void squares_pullback(const auto& v, const double& d, auto& d_v) {
  for (std::size_t i = 0; i < v.size(); ++i) d_v[i] += 2 * d * v[i];
}
SG_PUSHFORWARD_OF(squares) double squares_pushforward(const auto& v, const auto& d_v) {
  double tangent = 0;
  for (std::size_t i = 0; i < v.size(); ++i) tangent += 2 * v[i] * d_v[i];
  return tangent;
}

// Functions that write.

/// x[i] += dt * sin(x[i])
void drift(Vector& x, double dt);
SG_PULLBACK_OF(drift) inline void drift_pullback(const Vector& x, double dt, Vector& d_x, double& d_dt) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    d_dt += d_x[i] * std::sin(x[i]);
    d_x[i] *= 1 + dt * std::cos(x[i]);
  }
}
SG_PUSHFORWARD_OF(drift) inline void drift_pushforward(const Vector& x, double dt, Vector& d_x, double d_dt) {
  for (std::size_t i = 0; i < x.size(); ++i) d_x[i] = d_x[i] * (1 + dt * std::cos(x[i])) + d_dt * std::sin(x[i]);
}

/// Divides by the sum of squares, which it returns.
template <class T> T rescale(std::span<T> v);
template <class T> SG_PULLBACK_OF(rescale) void rescale_pullback(std::span<const T> v, const T& d, std::span<T> d_v) {
  const T sum = std::inner_product(v.begin(), v.end(), v.begin(), T());
  const T d_sum = d - std::inner_product(v.begin(), v.end(), d_v.begin(), T()) / (sum * sum);
  for (std::size_t i = 0; i < v.size(); ++i) d_v[i] = d_v[i] / sum + 2 * v[i] * d_sum;
}
template <class T> SG_PUSHFORWARD_OF(rescale) T rescale_pushforward(std::span<T> v, std::span<T> d_v) {
  const T d_sum = 2 * std::inner_product(v.begin(), v.end(), d_v.begin(), T());
  const T sum = rescale(v);
  for (std::size_t i = 0; i < v.size(); ++i) d_v[i] = (d_v[i] - v[i] * d_sum) / sum;
  return d_sum;
}

[[gnu::noinline]] inline void sine_and_cosine(double x, double& sine, double& cosine) {
  sine = std::sin(x);
  cosine = std::cos(x);
}
SG_PULLBACK_OF(sine_and_cosine)
inline void sine_and_cosine_pullback(double x, double, double, double& d_x, double& d_sine, double& d_cosine) {
  d_x += std::exchange(d_sine, 0) * std::cos(x) - std::exchange(d_cosine, 0) * std::sin(x);
}
SG_PUSHFORWARD_OF(sine_and_cosine)
inline void sine_and_cosine_pushforward(double x, double, double, double d_x, double& d_sine, double& d_cosine) {
  d_sine = d_x * std::cos(x);
  d_cosine = -d_x * std::sin(x);
}

/// Adds one to `count`, and replaces `out` with x^1 to x^count. It notes each count in `log`, and each x in `seen`.
void powers(double x, int& count, Vector& out, std::string& log, SG_CONST Vector& seen);
SG_PULLBACK_OF(powers)
inline void powers_pullback(double x, int count, const Vector&, const std::string&, const Vector&, double& d_x,
                            Vector& d_out) {
  for (int k = 0; k <= count; ++k) d_x += d_out[k] * (k + 1) * std::pow(x, k);
  d_out.clear();
}
SG_PUSHFORWARD_OF(powers)
inline void powers_pushforward(double x, int count, const Vector&, const std::string&, const Vector&, double d_x,
                               Vector& d_out) {
  d_out.resize(count + 1);
  for (int k = 0; k <= count; ++k) d_out[k] = d_x * (k + 1) * std::pow(x, k);
}

/// sin(x), which counts its calls, and throws above 100.
double counted_sine(double x);
long sines_so_far();
SG_PULLBACK_OF(counted_sine) inline void counted_sine_pullback(double x, const double& d, double& d_x) {
  d_x += std::clamp(d, -50.0, 50.0) * std::cos(x);
}
SG_PUSHFORWARD_OF(counted_sine) inline double counted_sine_pushforward(double x, double d_x) {
  return d_x * std::cos(x);
}

[[gnu::pure]] double length(const std::array<double, 2>& v);
SG_PULLBACK_OF(length)
inline void length_pullback(const std::array<double, 2>& v, const double& d, std::array<double, 2>& d_v) {
  for (const int i : {0, 1}) d_v[i] += d * v[i] / length(v);
}
SG_PUSHFORWARD_OF(length)
inline double length_pushforward(const std::array<double, 2>& v, const std::array<double, 2>& d_v) {
  return (v[0] * d_v[0] + v[1] * d_v[1]) / length(v);
}
