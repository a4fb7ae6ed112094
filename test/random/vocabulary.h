// What random programs are written in. `Real` is double, or a dual number under REFERENCE.
#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#ifdef REFERENCE
#include "dual.h"
#include "serial_operations.h"
using Real = dual::Dual<dual::Dual<double>>;
#else
#include <shardgrad/shardgrad.h>
namespace sg = shardgrad;
using Real = double;
inline Real narrow(float x) { return x; }
#endif

using std::isfinite;
using Vector = std::vector<Real>;
using Row = std::span<const double>;

/// The effects so far, in order. Differentiating must not change it.
inline std::string journal;
inline unsigned draws = 0;

inline double draw() { return ++draws * 7 % 11 * 0.1; }

inline Real digest(std::span<const Real> values) {
  Real total = 0;
  for (const Real& value : values) total = 0.7 * total + value;
  return tanh(0.3 * total);
}

/// Reads each argument after writing the other, so the result depends on whether they alias.
inline void mix(Real& a, Real& b) {
  a = sin(a) + 0.5 * b;
  b *= cos(a);
}

inline Real& larger(Real& a, Real& b) { return a < b ? b : a; }

template <class... T> Real sines(const T&... terms) { return (sin(terms) * ...); }

struct Point {
  Real u, v;

  Point operator*(const Point& other) const { return {sin(u * other.u) - v, cos(v + other.v) * other.u}; }
  Point& operator+=(const Point& other) {
    u += other.v;
    v -= 0.5 * other.u;
    return *this;
  }
};

struct Counted {
  int count = 0;
};

class Average : public Counted {
public:
  explicit Average(Real start) : mean(start) {}
  void add(const Real& value) { mean += (value - mean) / (++count + 1); }
  Real get() const { return mean; }

private:
  Real mean;
};

class ScaleOnExit {
public:
  ScaleOnExit(Real& target, Real factor) : target(target), factor(factor) {}
  ~ScaleOnExit() { target *= cos(factor); }

private:
  Real& target;
  Real factor;
};

enum class Mode { first, second, third };
