#include "support/doubles.h"

#include <algorithm>

namespace shardgrad::detail {

void assign_zeros(Bytes& bytes, std::size_t count) {
  bytes.clear();
  bytes.resize(count * sizeof(double));
  std::fill_n(as_doubles(bytes).data(), count, 0.0);
}

[[gnu::noinline]] void add_doubles(std::span<double> left, const double* right) {
#pragma omp simd
  for (std::size_t i = 0; i < left.size(); ++i) left[i] += right[i];
}

} // namespace shardgrad::detail
