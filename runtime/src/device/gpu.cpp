#include "device/gpu.h"

#include "device/mirrors.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace shardgrad::detail {
namespace {

/// Never destroyed: a container in a static variable may outlive it.
std::atomic<Gpu*> the_gpu = nullptr;

/// Few enough sizes that a freed block fits again, and at most an eighth wasted.
std::size_t block_for(std::size_t bytes) {
  return round_up(bytes, std::clamp<std::size_t>(std::bit_floor(bytes) / 8, 256, std::size_t{1} << 25));
}

std::string megabytes(std::size_t bytes) { return std::to_string((bytes + 999'999) / 1'000'000) + " MB"; }

} // namespace

Gpu* Gpu::open(Backend& backend, std::size_t rank_on_machine, std::string& problem) {
  static const std::string why_none = [&] {
    std::string reason;
    const int count = backend.count_devices(reason);
    if (count == 0) return reason;
    const auto number = static_cast<int>(rank_on_machine % static_cast<std::size_t>(count));
    try {
      backend.select(number);
      reason = backend.why_unusable();
      if (reason.empty()) the_gpu = new Gpu(backend, number);
    } catch (const std::runtime_error& error) {
      reason = error.what();
    }
    return reason;
  }();
  problem = why_none;
  return the_gpu;
}

Gpu* Gpu::opened() { return the_gpu; }

void Gpu::upload(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) backend.upload(to, from, bytes);
  traffic.bytes_uploaded += bytes;
}

void Gpu::download(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) backend.download(to, from, bytes);
  traffic.bytes_downloaded += bytes;
}

void* Gpu::take_idle(std::size_t bytes) {
  const auto found = idle_.find(bytes);
  return found == idle_.end() ? nullptr : idle_.extract(found).mapped();
}

void* Gpu::allocate(std::size_t bytes) {
  if (void* const memory = take_idle(bytes)) return memory;
  drop_dead_mirrors();
  if (void* const memory = take_idle(bytes)) return memory;
  if (void* const memory = backend.allocate(bytes)) return memory;
  for (const auto& [size, memory] : std::exchange(idle_, {})) backend.release(memory);
  if (void* const memory = backend.allocate(bytes)) return memory;
  throw DeviceIsFull("shardgrad: GPU " + std::to_string(number_) + " is out of memory: it has no room for " +
                     megabytes(bytes) + " beside the " + megabytes(traffic.bytes_in_use) +
                     " that this rank holds there; use more GPUs, or set SG_DEVICE=cpu");
}

Buffer::Buffer(std::size_t bytes) : bytes_(bytes) {
  if (bytes == 0) return;
  Gpu& gpu = *the_gpu;
  memory_ = gpu.allocate(block_for(bytes));
  gpu.traffic.bytes_in_use += block_for(bytes);
}

Buffer::Buffer(const void* contents, std::size_t bytes) : Buffer(bytes) {
  the_gpu.load()->upload(memory_, contents, bytes);
}

Buffer Buffer::over(const void* memory, std::size_t bytes) {
  Buffer buffer;
  buffer.memory_ = const_cast<void*>(memory), buffer.bytes_ = bytes, buffer.is_pooled_ = false;
  return buffer;
}

Buffer::~Buffer() {
  if (!memory_ || !is_pooled_) return;
  Gpu& gpu = *the_gpu;
  const std::lock_guard lock(gpu.mutex);
  gpu.idle_.emplace(block_for(bytes_), memory_);
  gpu.traffic.bytes_in_use -= block_for(bytes_);
}

DeviceTraffic device_traffic() {
  if (!the_gpu) return {};
  const Gpu::Lock lock(*the_gpu);
  drop_dead_mirrors();
  return the_gpu.load()->traffic;
}

} // namespace shardgrad::detail
