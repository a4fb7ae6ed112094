// Synthetic data that is the same on any number of ranks.
#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <cstddef>
#include <vector>

namespace sg = shardgrad;

inline double uniform(sg::Rng& rng, double low, double high) {
  return low + (high - low) * std::ldexp(static_cast<double>(rng() >> 11), -53);
}

template <class Real = double> std::vector<Real> uniform_vector(int seed, std::size_t size, double low, double high) {
  sg::Rng rng(seed);
  std::vector<Real> values(size);
  for (Real& value : values) value = static_cast<Real>(uniform(rng, low, high));
  return values;
}

template <class Real = double>
sg::Rows<Real> uniform_rows(int seed, std::size_t count, std::size_t cols, double low, double high) {
  return sg::make_rows<Real>(count, cols, [=](std::size_t i, std::span<Real> row) {
    sg::Rng rng(seed, i);
    for (Real& value : row) value = static_cast<Real>(uniform(rng, low, high));
  });
}
