// What distributed programs are written in. `Real` is double, or a dual number under REFERENCE.
#pragma once

#include <array>
#include <cmath>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#ifdef REFERENCE
#include "../dual.h"
#include "../serial_operations.h"
using Real = dual::Dual<dual::Dual<double>>;
/// Where `condition` holds, the expression is constant though it has an infinite partial. The reference is told so.
#define AT_LIMIT(condition, limit, ...) ((condition) ? Real(limit) : (__VA_ARGS__))
#else
#include <shardgrad/shardgrad.h>
namespace sg = shardgrad;
using Real = double;
#define AT_LIMIT(condition, limit, ...) (__VA_ARGS__)
#endif

#include "../indirect.h"

using Vector = std::vector<Real>;

struct Cell {
  Real u, v;
  int count;
};

// The four kinds of container, and what a body gets from each.
using Reals = sg::Sharded<Real>;
using Cells = sg::Sharded<Cell>;
using Lists = sg::Sharded<Vector>;
using Matrix = sg::Rows<Real>;
using OfReals = Real;
using OfCells = const Cell&;
using OfLists = const Vector&;
using OfMatrix = std::span<const Real>;

struct Model {
  Cells cells;
  Lists lists;
  Matrix matrix;
  SG_CONST Reals fixed;
};

struct Data {
  Cells cells;
  Lists lists;
  Matrix matrix;
  Reals doses;  ///< positive or zero
  Reals bounds; ///< finite or infinite
  Vector whole;
};

/// What some programs return in place of a number.
struct Result {
  Real total;
  Reals reals;
  Cells cells;
  Lists lists;
  Matrix matrix;
};

template <class Xs> struct State {
  Xs now;
  Real gain;
  Xs before;
};

template <class Xs> class History {
public:
  explicit History(Xs start) : older(start), newer(std::move(start)) {}
  void push(Xs next) { older = std::exchange(newer, std::move(next)); }
  const Xs& first() const { return older; }
  const Xs& last() const { return newer; }

private:
  Xs older, newer;
};

template <class Xs> Xs either(bool is_first, Xs first, const Xs& second) {
  if (is_first) return first;
  return second;
}

inline Real digest(Real value) { return value; }
inline Real digest(const Cell& cell) { return cell.u - 0.6 * cell.v + 0.1 * cell.count; }
/// Depends on the order of the items.
template <class T> Real digest(const std::vector<T>& items) {
  Real total = 0;
  for (const T& item : items) total = 0.9 * total + digest(item);
  return 0.3 * total;
}

/// Composes affine maps, which is associative and does not commute.
inline Cell compose(const Cell& f, const Cell& g) { return {f.u * g.u, f.v * g.u + g.v, f.count + g.count}; }

/// A message that tells which statement threw, and for which element.
inline std::string site(int number) { return "site " + std::to_string(number); }
