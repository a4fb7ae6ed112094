// A stand-in for the part of CUDA that generated kernels use, so that tests can run them where there is no GPU.
// It checks what it can and is slow. It says nothing of speed, and is no part of the product.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <source_location>
#include <utility>

#define __device__
#define __global__
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(...)
// One thread of the host runs a whole block.
#define __shared__ thread_local

struct dim3 {
  unsigned x;
  explicit dim3(unsigned count = 0) : x(count) {}
};
extern dim3 threadIdx, blockIdx;

enum cudaError_t { cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation, cudaErrorNoDevice };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount, cudaDevAttrL2CacheSize, cudaDevAttrMaxSharedMemoryPerBlockOptin };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };
struct cudaFuncAttributes {};

const char* cudaGetErrorString(cudaError_t error);
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device);
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total);
cudaError_t cudaMalloc(void** memory, std::size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaMemset(void* memory, int value, std::size_t bytes);
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);

namespace stand_in {

inline constexpr std::size_t most_shared_bytes = 100'000;
using Place = std::source_location;

cudaError_t allow_shared_bytes(const void* kernel, int bytes);
cudaError_t run_grid(const void* kernel, unsigned blocks, unsigned threads, std::size_t shared_bytes,
                     const std::function<void()>& run_thread);

/// Waits for the whole block, and gives the union of all its threads' bits.
unsigned meet_block(unsigned bits, Place place);
/// Waits until no other thread of the warp can go on, and gives those that then wait here too.
unsigned lanes_here();
/// Waits for these lanes, and gives the word of each.
std::array<std::uint64_t, 32> meet_lanes(unsigned lanes, std::uint64_t word);

template <class T> std::array<T, 32> values_of_lanes(unsigned lanes, T value) {
  std::uint64_t word = 0;
  std::memcpy(&word, &value, sizeof value);
  std::array<T, 32> values{};
  for (std::size_t k = 0; const std::uint64_t each : meet_lanes(lanes, word))
    std::memcpy(&values[k++], &each, sizeof(T));
  return values;
}

} // namespace stand_in

template <class F> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* /*attributes*/, F* /*kernel*/) {
  return cudaSuccess;
}
template <class F> cudaError_t cudaFuncSetAttribute(F* kernel, cudaFuncAttribute /*which*/, int bytes) {
  return stand_in::allow_shared_bytes(reinterpret_cast<const void*>(kernel), bytes);
}
template <class F>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, F* /*kernel*/, int /*threads*/,
                                                          std::size_t /*shared*/) {
  return *blocks = 1, cudaSuccess;
}
template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes) {
  return stand_in::run_grid(reinterpret_cast<const void*>(kernel), grid.x, block.x, shared_bytes, [&] {
    [&]<std::size_t... K>(std::index_sequence<K...>) {
      kernel(*static_cast<Parameters*>(arguments[K])...);
    }(std::index_sequence_for<Parameters...>());
  });
}

inline void __syncthreads(stand_in::Place place = stand_in::Place::current()) { stand_in::meet_block(0, place); }
inline bool __syncthreads_or(unsigned bits, stand_in::Place place = stand_in::Place::current()) {
  return stand_in::meet_block(bits, place) != 0;
}
inline unsigned __activemask() { return stand_in::lanes_here(); }
template <class T> T __shfl_sync(unsigned lanes, T value, unsigned from) {
  return stand_in::values_of_lanes(lanes, value)[from];
}
inline bool __all_sync(unsigned lanes, bool condition) {
  const std::array<bool, 32> all = stand_in::values_of_lanes(lanes, condition);
  for (unsigned lane = 0; lane < 32; ++lane) condition &= all[lane] || (lanes >> lane & 1U) == 0;
  return condition;
}

// Threads take turns only where they wait.
template <class T> T atomicAdd(T* place, std::type_identity_t<T> term) { return std::exchange(*place, *place + term); }
inline unsigned atomicOr(unsigned* place, unsigned bits) { return std::exchange(*place, *place | bits); }
