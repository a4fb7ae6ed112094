// Maps as differentiable parameters, which bodies read.
#pragma once

#include <shardgrad/shardgrad.h>

#include <map>
#include <string>
#include <unordered_map>

namespace maps {

struct Cell {
  int row, column;

  bool operator==(const Cell&) const = default;
};

// Many cells collide, so their order depends on when each was inserted.
struct CellHash {
  std::size_t operator()(Cell cell) const { return static_cast<std::size_t>(cell.row ^ cell.column); }
};

struct Group {
  std::vector<float> slopes;
  int size;
};

struct Effects {
  std::unordered_map<Cell, double, CellHash> cells;
  std::vector<std::map<std::string, Group>> groups;
};

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double crossed(const Effects& effects, int n) {
  return shardgrad::map_reduce(shardgrad::range(n), [&](int i) {
    const double cell = effects.cells.at({i % 2, i % 3});
    return i * cell * cell + effects.groups[0].at(i % 2 == 0 ? "even" : "odd").slopes[1] * i;
  });
}

// Its keys are reals, and are data all the same.
SG_DIFFERENTIABLE SG_WITH(jvp) inline double moment(std::multimap<double, double> masses) {
  double total = 0;
  for (const auto& [place, mass] : masses) total += place * mass * mass;
  return total;
}

} // namespace maps
