// Buffers that hold arrays of doubles.
#pragma once

#include <shardgrad/support/bytes.h>

#include <span>

namespace shardgrad::detail {

inline std::span<double> as_doubles(Bytes& bytes) {
  return {reinterpret_cast<double*>(bytes.data()), bytes.size() / sizeof(double)};
}

inline std::span<const double> as_doubles(const Bytes& bytes) {
  return {reinterpret_cast<const double*>(bytes.data()), bytes.size() / sizeof(double)};
}

void assign_zeros(Bytes& bytes, std::size_t count);

/// left += right. All ranks add through this one function, so that even a NaN has the same bits on each.
void add_doubles(std::span<double> left, const double* right);

} // namespace shardgrad::detail
