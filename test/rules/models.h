#pragma once

#include "functions.h"

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double templates(const Vector& x) {
  return cube(x[0]) * power<2>(x[1]) + power<5>(x[2]) * squares(std::span(x).subspan(2)) +
         squares(std::array{x[0], x[5]});
}

SG_DIFFERENTIABLE inline float in_floats(float x) { return cube(x); }

// Each rule gives a slope of its own, which shows which one was chosen.
template <class T> double first(const T& v) { return v[0]; }
template <class T>
  requires(!std::is_pointer_v<T>)
SG_PULLBACK_OF(first)
void first_of_any(const T&, double d, T& d_v) {
  d_v[0] += 10 * d;
}
template <class T> SG_PULLBACK_OF(first) void first_of_vector(const std::vector<T>&, double d, std::vector<T>& d_v) {
  d_v[0] += 100 * d;
}
SG_PULLBACK_OF(first) inline void first_of_three(const std::array<double, 3>&, double d, std::array<double, 3>& d_v) {
  d_v[0] += 1000 * d;
}

template <int N> double times(double x) { return N * x; }
SG_PULLBACK_OF(times<3>) inline void times_three(double, double d, double& d_x) { d_x += 30'000 * d; }

SG_DIFFERENTIABLE inline double chosen(double x) {
  const double* pointer = &x; // which the constraint leaves to the body
  return first(pointer) + first(std::array{x, x}) + first(Vector{x}) + first(std::array{x, x, x}) + times<2>(x) +
         times<3>(x);
}

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double writes(const Vector& x) {
  Vector state = x;
  double total = 0, sine = x[0], cosine = 0;
  for (int step = 0; step < 3; ++step) {
    drift(state, x[step] / 4);
    total += rescale(std::span(state).subspan(1, 4)) * sine;
    sine_and_cosine(total, sine, cosine);
    state[0] *= cosine;
  }
  return total + digest(state);
}

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double writes_data(const Vector& x) {
  int count = 0;
  Vector out, seen;
  std::string log;
  double total = 0;
  for (int k = 0; k < 3; ++k) {
    powers(x[k], count, out, log, seen);
    total += digest(out) * count;
  }
  return total * static_cast<double>(log.size() + seen.size());
}

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double checkpointed(const Vector& x) {
  Vector state = x;
  SG_CHECKPOINT(2)
  for (int step = 0; step < 7; ++step) {
    drift(state, x[0] / 4);
    double sine = 0, cosine = 0;
    sine_and_cosine(state[1], sine, cosine);
    state[2] += sine * cosine;
  }
  return digest(state);
}

SG_DIFFERENTIABLE inline double overlapping(double x) {
  double both = 0;
  sine_and_cosine(x, both, both);
  return both;
}

SG_DIFFERENTIABLE inline double once_for_each(double scale, double shift, std::size_t n) {
  return sg::map_reduce(sg::range(n), [&](std::size_t i) {
    const double t = static_cast<double>(i);
    return t * counted_sine(scale * t + shift);
  });
}

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double in_branches(const Vector& x) {
  const auto terms = sg::map(sg::range(501), [&](std::size_t i) {
    double sine = x[3], cosine = 1, total = 0;
    for (std::size_t k = 0; k < i % 4; ++k) {
      if ((i + k) % 3 == 0) sine_and_cosine(x[k] * sine + 0.01 * static_cast<double>(i), sine, cosine);
      total += length({sine * x[4], cosine + 2});
    }
    return total;
  });
  return sg::map_reduce(terms, [](double term) { return std::sin(term); });
}

inline double tally(double x) { return x; }
SG_PULLBACK_OF(tally) inline void tally_pullback(double, double /*cotangent*/, double& d_x) { d_x += 1; }

SG_DIFFERENTIABLE inline double tallied(double x, std::size_t n) {
  return sg::map_reduce(sg::range(n), [&](std::size_t i) {
    double total = 0;
    for (std::size_t k = 0; k <= i % 2; ++k) total += std::sin(tally(x));
    return total;
  });
}
