// The stand-in's devices and their memory. STAND_IN_DEVICES and STAND_IN_MEGABYTES say how many and how much.
#include "device_access.h"
#include "sanitizer.h"

#include <cuda_runtime.h>

#include <cstdlib>
#include <map>
#include <sys/mman.h>

namespace {

std::size_t setting(const char* name, std::size_t if_unset) {
  return std::getenv(name) ? std::strtoul(std::getenv(name), nullptr, 10) : if_unset;
}

/// No address is used twice, so that a stale one never works.
struct DeviceMemory {
  static constexpr std::size_t addresses = std::size_t{1} << 36, page = 4096;

  std::byte* const base =
      static_cast<std::byte*>(mmap(nullptr, addresses, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  const std::size_t capacity = setting("STAND_IN_MEGABYTES", 512) << 20;
  std::size_t next = 0, used = 0;
  std::map<const std::byte*, std::size_t> allocations;
};

DeviceMemory& device_memory() {
  static DeviceMemory& memory = *new DeviceMemory;
  return memory;
}

thread_local int current_device = -1;

} // namespace

stand_in::DeviceAccess::DeviceAccess() : DeviceAccess(device_memory().base, device_memory().next) {}

stand_in::DeviceAccess::DeviceAccess(const void* memory, std::size_t bytes) {
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(memory) % DeviceMemory::page;
  first_page_ = const_cast<std::byte*>(static_cast<const std::byte*>(memory) - offset);
  bytes_ = bytes == 0 ? 0 : offset + bytes;
  mprotect(first_page_, bytes_, PROT_READ | PROT_WRITE);
}

stand_in::DeviceAccess::~DeviceAccess() { mprotect(first_page_, bytes_, PROT_NONE); }

int stand_in::selected_device() { return current_device; }

bool stand_in::is_on_device(const void* memory, std::size_t bytes) {
  const auto* const first = static_cast<const std::byte*>(memory);
  auto after = device_memory().allocations.upper_bound(first);
  return after-- != device_memory().allocations.begin() && first + bytes <= after->first + after->second;
}

const char* cudaGetErrorString(cudaError_t error) {
  return std::array{"no error", "invalid argument", "out of memory", "no CUDA-capable device is detected"}[error];
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = static_cast<int>(setting("STAND_IN_DEVICES", 2));
  return *count == 0 ? cudaErrorNoDevice : cudaSuccess;
}

cudaError_t cudaSetDevice(int device) { return current_device = device, cudaSuccess; }
cudaError_t cudaGetDevice(int* device) { return *device = current_device, cudaSuccess; }

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int /*device*/) {
  return *value = std::array{3, 1 << 18, int{stand_in::most_shared_bytes}}[which], cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = device_memory().capacity, *free = *total - device_memory().used;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  DeviceMemory& device = device_memory();
  if (current_device < 0) return cudaErrorInvalidValue;
  if (bytes > device.capacity - device.used) return cudaErrorMemoryAllocation;
  const std::size_t room = (bytes / device.page + 2) * device.page;
  std::byte* const first = device.base + std::exchange(device.next, device.next + room);
  device.allocations[first] = bytes;
  device.used += bytes;
  const stand_in::DeviceAccess access(first, bytes);
  std::memset(first, 0xff, bytes); // Every real is a NaN until it is written.
  stand_in::forbid(first + bytes, room - bytes);
  return *memory = first, cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  const auto entry = device_memory().allocations.extract(static_cast<std::byte*>(memory));
  if (!entry) return cudaErrorInvalidValue;
  device_memory().used -= entry.mapped();
  madvise(memory, entry.mapped(), MADV_DONTNEED);
  stand_in::forbid(memory, entry.mapped());
  return cudaSuccess;
}

cudaError_t cudaMemset(void* memory, int value, std::size_t bytes) {
  if (current_device < 0 || !stand_in::is_on_device(memory, bytes)) return cudaErrorInvalidValue;
  const stand_in::DeviceAccess access(memory, bytes);
  return std::memset(memory, value, bytes), cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  if (current_device < 0 || stand_in::is_on_device(to, bytes) == (kind == cudaMemcpyDeviceToHost) ||
      stand_in::is_on_device(from, bytes) == (kind == cudaMemcpyHostToDevice))
    return cudaErrorInvalidValue;
  const stand_in::DeviceAccess target(to, kind == cudaMemcpyDeviceToHost ? 0 : bytes),
      source(from, kind == cudaMemcpyHostToDevice ? 0 : bytes);
  return std::memcpy(to, from, bytes), cudaSuccess;
}
