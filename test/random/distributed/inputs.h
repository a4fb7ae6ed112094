// The points at which programs are evaluated.
#pragma once

#include "vocabulary.h"

struct Point {
  unsigned seed;
  std::size_t size;
  int n;
  int trap;
};

/// Fewer elements than ranks, more than fill a tile, and two points where programs may throw.
inline std::array<Point, 4> points_for(unsigned seed) {
  return {{{4 * seed, seed % 16 == 0 ? 0 : 1 + seed % 2, 2, 0},
           {4 * seed + 1, 5 + seed % 3, 3, 1},
           {4 * seed + 2, 9 + seed % 29, 4 + static_cast<int>(seed % 2), 0},
           {4 * seed + 3, 4, 3, 2}}};
}

/// Each input has a value, a tangent for `jvp` and `hvp`, and a direction along which gradients are compared.
enum Part : unsigned { values, tangents, directions };

/// Between -1.2 and 1.2.
inline double number_at(const Point& point, Part part, std::size_t index) {
  unsigned long long bits = (point.seed * 3ULL + part) << 20 | index;
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 29) * 6364136223846793005ULL + 1;
  return static_cast<double>(bits >> 11) * 0x1p-53 * 2.4 - 1.2;
}

/// A `Result` is compared as the sum of its numbers times these.
inline double weight(std::size_t index) { return std::cos(static_cast<double>(index)); }

struct Inputs {
  Vector x;
  Reals w;
  Model model;
  Reals d;
  Data data;
};

/// `spread(elements)` and `spread_rows(numbers)` make containers. `parameter` and `datum` give the number at an index.
inline Inputs make_inputs(std::size_t size, auto spread, auto spread_rows, auto parameter, auto datum) {
  std::size_t index = 0;
  const auto numbers = [&](auto source, std::size_t count) {
    Vector result(count);
    for (Real& number : result) number = source(index++);
    return result;
  };
  const auto cells = [&](auto source) {
    std::vector<Cell> result(size);
    for (Cell& cell : result) cell = {source(index++), source(index++), static_cast<int>(index / 2 % 3)};
    return spread(result);
  };
  const auto lists = [&](auto source) {
    std::vector<Vector> result(size);
    for (Vector& list : result) list = numbers(source, 2);
    return spread(result);
  };
  const auto dose = [&](std::size_t i) { return i % 3 == 0 ? 0 : 1.3 + datum(i); };
  const auto bound = [&](std::size_t i) { return i % 3 == 0 ? datum(i) : i % 3 == 1 ? HUGE_VAL : -HUGE_VAL; };
  return {numbers(parameter, 3),
          spread(numbers(parameter, size)),
          {cells(parameter), lists(parameter), spread_rows(numbers(parameter, 2 * size)), spread(numbers(datum, size))},
          spread(numbers(datum, size)),
          {cells(datum), lists(datum), spread_rows(numbers(datum, 2 * size)), spread(numbers(dose, size)),
           spread(numbers(bound, size)), numbers(datum, size)}};
}
