// The one place that calls CUDA's runtime. All work is on the default stream, so it runs in order.
#pragma once

#include <shardgrad/cuda/gather_sum.h>
#include <shardgrad/cuda/sums.h>
#include <shardgrad/device/backend.h>

#include <stdexcept>

// Each generated file has its own, since a kernel cannot be shared between files without linking device code.
namespace shardgrad::detail::kernel {
namespace {

inline void check(cudaError_t error) {
  if (error != cudaSuccess)
    throw std::runtime_error(std::string("shardgrad: CUDA failed: ") + cudaGetErrorString(error));
}

template <class... Parameters>
void launch(void (*function)(Parameters...), std::size_t blocks, std::size_t shared_bytes,
            std::type_identity_t<Parameters>... arguments) {
  void* places[] = {&arguments...};
  check(cudaLaunchKernel(function, dim3(static_cast<unsigned>(blocks)), dim3(block_threads), places, shared_bytes));
}

/// A block takes a warp's width of neighbouring totals. Its warps share out the pairs of each level.
__global__ void add_in_pairs(double* copies, std::size_t length, std::size_t count, unsigned* status) {
  const std::size_t k = std::size_t{blockIdx.x} * warp_threads + threadIdx.x % warp_threads;
  const unsigned warp = threadIdx.x / warp_threads, warps = block_threads / warp_threads;
  for (std::size_t gap = 1; gap < count; gap *= 2) {
    for (std::size_t left = 2 * gap * warp; k < length && left + gap < count; left += 2 * gap * warps)
      copies[left * length + k] += copies[(left + gap) * length + k];
    __syncthreads();
  }
  if (warp == 0 && k < length && copies[k] - copies[k] != 0) atomicOr(status, unsigned{is_not_finite});
}

__global__ void add_widened(double* to, std::size_t step, const float* from, std::size_t rows, std::size_t columns) {
  const std::size_t k = std::size_t{blockIdx.x} * block_threads + threadIdx.x;
  if (k < rows * columns) to[k / rows * step + k % rows] += from[k];
}

class Cuda final : public Backend {
public:
  int count_devices(std::string& problem) override {
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    problem = cudaGetErrorString(error == cudaSuccess ? cudaErrorNoDevice : error);
    return error == cudaSuccess ? count : 0;
  }
  void select(int device) override { check(cudaSetDevice(device)); }
  std::string why_unusable() override {
    cudaFuncAttributes attributes{};
    const cudaError_t error = cudaFuncGetAttributes(&attributes, add_in_pairs);
    return error == cudaSuccess ? "" : cudaGetErrorString(error);
  }
  DeviceLimits limits() override {
    std::size_t free = 0, total = 0;
    check(cudaMemGetInfo(&free, &total));
    return {attribute(cudaDevAttrMultiProcessorCount), attribute(cudaDevAttrL2CacheSize),
            attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin), free};
  }

  void* allocate(std::size_t bytes) override {
    void* memory = nullptr;
    const cudaError_t error = cudaMalloc(&memory, bytes);
    if (error == cudaErrorMemoryAllocation) return cudaGetLastError(), nullptr;
    return check(error), memory;
  }
  void release(void* memory) override { check(cudaFree(memory)); }
  void clear(void* memory, std::size_t bytes) override { check(cudaMemset(memory, 0, bytes)); }
  void upload(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice));
  }
  void download(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice));
  }

  void sum_copies(double* copies, std::size_t length, std::size_t count, unsigned* status) override {
    launch(add_in_pairs, (length + warp_threads - 1) / warp_threads, 0, copies, length, count, status);
  }
  void add_floats(double* to, std::size_t step, const float* from, std::size_t rows, std::size_t columns) override {
    launch(add_widened, (rows * columns + block_threads - 1) / block_threads, 0, to, step, from, rows, columns);
  }
  void gather_sum(const GatherSum& job) override {
    launch(gather_and_sum, (job.segments * job.width + block_threads - 1) / block_threads, 0, job);
  }

private:
  static unsigned attribute(cudaDeviceAttr which) {
    int device = 0, value = 0;
    check(cudaGetDevice(&device));
    check(cudaDeviceGetAttribute(&value, which, device));
    return static_cast<unsigned>(value);
  }
};

inline Backend& cuda_backend() {
  static Cuda backend;
  return backend;
}

} // namespace
} // namespace shardgrad::detail::kernel
