// Sums over the threads of a warp or a block.
#pragma once

#include <shardgrad/device/kernel.h>

#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cuda_runtime.h>

#if defined(__CUDACC__) && !defined(__CUDACC_RELAXED_CONSTEXPR__)
#error "shardgrad: compile a generated .cu file with nvcc -std=c++20 --expt-relaxed-constexpr"
#endif

#define SG_DEVICE_INLINE __device__ __forceinline__
#ifdef __CUDACC__
#define SG_PRAGMA(text) _Pragma(#text)
#define SG_UNROLL(times) SG_PRAGMA(unroll times)
#else
#define SG_UNROLL(times)
#endif

namespace shardgrad::detail::kernel {

/// The first of each `Width` neighbouring threads gets their sum. All of them call it together.
template <unsigned Width, class Real> SG_DEVICE_INLINE Real team_sum(Real term) {
  if constexpr (Width <= warp_threads) {
    using Reduce = cub::WarpReduce<Real, Width>;
    __shared__ typename Reduce::TempStorage storage[block_threads / Width];
    return Reduce(storage[threadIdx.x / Width]).Sum(term);
  } else {
    using Reduce = cub::BlockReduce<Real, block_threads>;
    __shared__ typename Reduce::TempStorage storage;
    const Real sum = Reduce(storage).Sum(term);
    __syncthreads(); // before the storage is used again
    return sum;
  }
}

/// Where a whole warp adds to one total, it sums its terms in registers first.
SG_DEVICE_INLINE void add_from_warp(double* totals, std::size_t position, double term) {
  constexpr unsigned whole_warp = ~0U;
  if (__activemask() == whole_warp && __all_sync(whole_warp, position == __shfl_sync(whole_warp, position, 0))) {
    term = team_sum<warp_threads>(term);
    if (threadIdx.x % warp_threads != 0) return;
  }
  if (term != 0) atomicAdd(totals + position, term);
}

} // namespace shardgrad::detail::kernel
