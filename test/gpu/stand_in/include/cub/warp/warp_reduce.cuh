#pragma once

#include <cuda_runtime.h>

#include <limits>

namespace cub {

/// As in CUB, only the first thread's result has a meaning.
template <class T, unsigned Width> struct WarpReduce {
  struct TempStorage {};
  explicit WarpReduce(TempStorage& /*storage*/) {}

  T Sum(T term) {
    const unsigned lane = threadIdx.x % 32, first = lane / Width * Width;
    const std::array<T, 32> terms = stand_in::values_of_lanes(~0U >> (32 - Width) << first, term);
    for (unsigned k = 1; k < Width; ++k) term += terms[first + k];
    return lane == first ? term : std::numeric_limits<T>::quiet_NaN();
  }
};

} // namespace cub
