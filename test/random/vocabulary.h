// What random programs are written in. `Real` is double, or a dual number under REFERENCE.
#pragma once

#include <algorithm>
#include <any>
#include <array>
#include <cassert>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <queue>
#include <set>
#include <span>
#include <stack>
#include <stdexcept>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <valarray>
#include <variant>
#include <vector>

#ifdef REFERENCE
#include "dual.h"
#include "serial_operations.h"
using Real = dual::Dual<dual::Dual<double>>;
using Wide = Real;
#else
#include <shardgrad/shardgrad.h>
namespace sg = shardgrad;
using Real = double;
using Wide = long double;
inline Real narrow(float x) { return x; }
#endif

#include "indirect.h"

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

/// The order of an unordered map does not matter to it.
template <class Table> Real digest_entries(const Table& table) {
  Real total = 0;
  for (const auto& [key, value] : table) total += sin(value + key);
  return total;
}

template <class Items> Real digest_items(const Items& items) {
  Real total = 0;
  for (const Real& item : items) total = 0.7 * total + item;
  return tanh(0.3 * total);
}

using Choice = std::variant<int, Real, Point, Vector>;

struct AsReal {
  Real operator()(int count) const { return 0.1 * count; }
  Real operator()(const Real& value) const { return value; }
  Real operator()(const Point& point) const { return point.u * cos(point.v); }
  Real operator()(const Vector& values) const { return digest(values); }
};

inline Real unbox(const std::any& box) {
  if (const Real* value = std::any_cast<Real>(&box)) return *value;
  return box.type() == typeid(Vector) ? digest(std::any_cast<const Vector&>(box)) : Real(0.2);
}

struct Tagged {
  enum { whole, real, pair } kind = whole;
  union {
    long count;
    Real value;
    Point point;
  };

  Tagged() : count(3) {}
  void set(long given) { kind = whole, count = given; }
  void set(Real given) { kind = real, value = given; }
  void set(Point given) { kind = pair, point = given; }
  Real get() const { return kind == whole ? Real(0.1 * count) : kind == real ? value : point.u * cos(point.v); }
};

struct Rejected : std::range_error {
  int code;

  explicit Rejected(int given) : std::range_error("rejected"), code(given) {}
};

/// It changes its argument, and owns memory, before it may throw.
inline Real attempt(Real& state, Real step) {
  const Vector trial{sin(state + step), state};
  const ScaleOnExit finish(state, trial[0]);
  if (trial[0] > 0.17) throw Rejected(2);
  return digest(trial);
}

/// Unlike in `digest`, every value counts about as much.
inline Real weigh(const Vector& values) {
  Real total = 0;
  for (std::size_t i = 0; i < values.size(); ++i) total += values[i] * (0.01 + 0.003 * static_cast<double>(i % 7));
  return total;
}
