// Runs a GatherSum, with a thread for each item of each segment.
#pragma once

#include <shardgrad/device/gather_sum.h>
#include <shardgrad/device/kernel.h>

#include <cuda_runtime.h>

#include <cstdint>

namespace shardgrad::detail::kernel {
namespace {

__device__ inline std::size_t listed(const std::size_t* list, std::size_t k) { return list ? list[k] : k; }

template <class Item> __device__ void copy_item(const GatherSum& job, std::size_t to, std::size_t from) {
  static_cast<Item*>(job.out)[to] = static_cast<const Item*>(job.in)[from];
}

template <class Real> __device__ double add_terms(const GatherSum& job, std::size_t j, std::size_t column, double sum) {
  for (std::size_t k = listed(job.starts, j), end = listed(job.starts, j + 1); k < end; ++k)
    sum += static_cast<const Real*>(job.in)[listed(job.sources, k) * job.width + column];
  return sum;
}

__global__ void gather_and_sum(GatherSum job) {
  const std::size_t item = std::size_t{blockIdx.x} * block_threads + threadIdx.x;
  const std::size_t j = item / job.width, column = item % job.width;
  if (j >= job.segments) return;
  const std::size_t to = listed(job.targets, j) * job.width + column;
  if (job.mode == GatherSum::copy) {
    const std::size_t from = listed(job.sources, j) * job.width + column;
    if (job.in_size == sizeof(std::uint64_t)) copy_item<std::uint64_t>(job, to, from);
    else if (job.in_size == sizeof(std::uint32_t)) copy_item<std::uint32_t>(job, to, from);
    else copy_item<std::uint8_t>(job, to, from);
    return;
  }
  auto* const doubles = static_cast<double*>(job.out);
  auto* const floats = static_cast<float*>(job.out);
  const bool adds = job.mode == GatherSum::add, to_double = job.out_size == sizeof(double);
  const double start = adds && to_double ? doubles[to] : 0;
  const double sum = job.in_size == sizeof(double) ? add_terms<double>(job, j, column, start)
                                                   : add_terms<float>(job, j, column, start);
  if (to_double) doubles[to] = sum;
  else floats[to] = (adds ? floats[to] : 0) + static_cast<float>(sum);
}

} // namespace
} // namespace shardgrad::detail::kernel
