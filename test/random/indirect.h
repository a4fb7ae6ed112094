// The vocabulary for calls that are chosen at run time. It needs `Real`.
#pragma once

#include <memory>
#include <vector>

struct Curve {
  virtual ~Curve() = default;
  virtual Real at(Real v) const = 0;
  virtual void nudge(Real /*by*/) {}
  Real twice(Real v) const { return at(sin(at(v))); }
};

struct Wave : virtual Curve {
  Real rate;

  explicit Wave(Real start) : rate(start) {}
  Real at(Real v) const override { return sin(rate * v); }
  void nudge(Real by) override { rate += cos(by); }
};

struct Ramp : virtual Curve {
  std::vector<Real> knots;

  explicit Ramp(Real start) : knots{start, cos(start)} {}
  Real at(Real v) const override { return tanh(knots[0] + knots.back() * v); }
  void nudge(Real by) override { knots.push_back(sin(by) * knots.back()); }
};

struct Diamond final : Wave, Ramp {
  explicit Diamond(Real start) : Wave(0.7 * start), Ramp(sin(start)) {}
  Real at(Real v) const override { return Wave::at(v) * Ramp::at(rate); }
  void nudge(Real by) override { Ramp::nudge(by * rate); }
};

struct Weighted {
  Real weight;

  explicit Weighted(Real start) : weight(start) {}
  virtual ~Weighted() = default;
  virtual Real bias() const { return sin(weight); }
};

/// Its `Curve` is not its first base.
struct Bump : Weighted, Curve {
  using Weighted::Weighted;
  Real at(Real v) const override { return bias() / (1 + v * v); }
  Real bias() const override { return cos(weight); }
};

inline std::unique_ptr<Curve> make_curve(int kind, Real start) {
  switch (kind % 4) {
  case 0: return std::make_unique<Wave>(start);
  case 1: return std::make_unique<Ramp>(start);
  case 2: return std::make_unique<Diamond>(start);
  default: return std::make_unique<Bump>(start);
  }
}

inline Real squash(Real v) { return v / (1 + v * v); }
inline Real wobble(Real v) { return sin(v) * cos(2 * v); }
inline Real level(Real v) { return tanh(v); }
inline Real blend(Real u, Real v) { return sin(u) * cos(v + u); }
inline Real (*const unaries[])(Real) = {squash, wobble, level};

// Callbacks in the style of C, whose context is a `Real`.
inline Real read_context(Real v, void* context) { return sin(v * *static_cast<Real*>(context)); }
inline Real write_context(Real v, void* context) { return *static_cast<Real*>(context) *= cos(v); }
inline Real call_twice(Real (*callback)(Real, void*), void* context, Real v) {
  return callback(callback(v, context), context);
}
