// What a file of generated derivatives gives to driver.cpp, which is compiled only once.
#pragma once

#include "inputs.h"

struct Derivative {
  double value = 0, tangent = 0;
  Vector d_x;
  Reals d_w;
  Model d_model;
};

struct Arguments {
  const Inputs &in, &tangents;
  int n, trap, program;
};

/// Calls one generated function.
using Mode = Derivative(const Arguments&);

struct Entry {
  Mode *grad = nullptr, *vjp = nullptr, *jvp = nullptr, *hvp = nullptr;
};

struct Listed {
  unsigned seed;
  Entry entry;
};

extern const std::span<const Listed> programs;

double dot(const Vector& x, const Reals& w, const Model& model, const Inputs& other);

inline double weighed(double number) { return number; }
double weighed(const Result& result);

/// The cotangent of `scale * weighed(value)`.
inline double weights_for(double /*value*/, double scale) { return scale; }
Result weights_for(Result value, double scale);

#define ARGUMENTS a.in.x, a.in.w, a.in.model, a.in.d, a.in.data, a.n, a.trap, a.program
#define TANGENTS a.tangents.x, a.tangents.w, a.tangents.model

#define CALL_GRAD(f)                                                                                                   \
  [](const Arguments& a) {                                                                                             \
    const auto g = f##_grad(ARGUMENTS);                                                                                \
    return Derivative{g.value, 0, g.d_x, g.d_w, g.d_model};                                                            \
  }

// The pullback runs twice, since it must leave the recording as it was.
#define CALL_VJP(f)                                                                                                    \
  [](const Arguments& a) {                                                                                             \
    const auto recorded = f##_vjp(ARGUMENTS);                                                                          \
    recorded.pullback(weights_for(recorded.value, -2.5));                                                              \
    const auto g = recorded.pullback(weights_for(recorded.value, 1));                                                  \
    return Derivative{weighed(recorded.value), 0, g.d_x, g.d_w, g.d_model};                                            \
  }

#define CALL_JVP(f)                                                                                                    \
  [](const Arguments& a) {                                                                                             \
    const auto j = f##_jvp(ARGUMENTS, TANGENTS);                                                                       \
    return Derivative{weighed(j.value), weighed(j.d_value), {}, {}, {}};                                               \
  }

#define CALL_HVP(f)                                                                                                    \
  [](const Arguments& a) {                                                                                             \
    const auto h = f##_hvp(ARGUMENTS, TANGENTS);                                                                       \
    return Derivative{h.value, dot(h.d_x, h.d_w, h.d_model, a.tangents), h.h_x, h.h_w, h.h_model};                     \
  }
