// Containers of the numbers that peers.py makes too.
#pragma once

#include "../noise.h"

#include <shardgrad/shardgrad.h>

namespace sg = shardgrad;

using Row = std::span<const double>;

/// Within `spread` of `centre`.
inline sg::Rows<double> noisy_rows(int stream, std::size_t n, std::size_t cols, double centre = 0, double spread = 1) {
  return sg::map_rows(sg::range(n), cols, [=](std::span<double> row, std::size_t i) {
    for (std::size_t j = 0; j < cols; ++j) row[j] = centre + spread * noise::uniform(stream, i * cols + j);
  });
}

inline sg::Sharded<double> noisy_values(int stream, std::size_t n) {
  return sg::map(sg::range(n), [=](std::size_t i) { return noise::uniform(stream, i); });
}

inline sg::Sharded<int> noisy_indices(int stream, std::size_t n, std::size_t size) {
  return sg::map(sg::range(n), [=](std::size_t i) { return noise::index(stream, i, size); });
}
