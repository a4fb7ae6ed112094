#pragma once

#include <shardgrad/shardgrad.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace sg = shardgrad;
using Vector = std::vector<double>;

/// Depends on every element and on where it is, so that a misplaced derivative shows.
template <class Range> double digest(Range&& values) {
  double total = 0, weight = 1;
  for (const double value : values) total += std::sin(value * (weight += 0.25));
  return total;
}
