// Buffers that hold derivatives at one time, and go to code with no source at another.
#pragma once

#include "../language/common.h"

// The tool cannot differentiate these.
inline void fill_opaquely(double* values, int count) {
  __asm__ volatile("");
  for (int i = 0; i < count; ++i) values[i] = 0.5 * i + 1;
}
inline double sum_opaquely(const Vector& values) {
  __asm__ volatile("");
  return std::accumulate(values.begin(), values.end(), 0.0);
}

inline double filled_before(const Vector& x) {
  double total = 0;
  for (const double scale : x) {
    double weights[3];
    fill_opaquely(weights, 3);
    for (int i = 0; i < 3; ++i) weights[i] *= scale * x[i];
    total += digest(weights);
  }
  return total;
}

inline double overwritten_between(const Vector& x) {
  Vector work(x.size());
  double total = 0;
  for (int round = 0; round < 3; ++round) {
    for (std::size_t i = 0; i < work.size(); ++i) work[i] = 0.25 * static_cast<double>(i + round);
    const double norm = sum_opaquely(work);
    for (std::size_t i = 0; i < x.size(); ++i) work[i] += x[i] / norm;
    total += digest(work);
  }
  std::fill(work.begin(), work.end(), 0.0);
  fill_opaquely(work.data(), static_cast<int>(work.size()));
  return total * work[2];
}
