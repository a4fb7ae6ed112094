#pragma once

#include <cuda_runtime.h>

#include <limits>
#include <numeric>

namespace cub {

/// As in CUB, only the first thread's result has a meaning, and the storage is free only after another barrier.
template <class T, unsigned Threads> struct BlockReduce {
  using TempStorage = std::array<T, Threads>;
  TempStorage& terms;

  explicit BlockReduce(TempStorage& storage) : terms(storage) {}

  T Sum(T term) {
    terms[threadIdx.x] = term;
    __syncthreads();
    return threadIdx.x == 0 ? std::accumulate(terms.begin(), terms.end(), T{}) : std::numeric_limits<T>::quiet_NaN();
  }
};

} // namespace cub
