// This process's GPU, and a pool of its memory.
#pragma once

#include <shardgrad/device/backend.h>
#include <shardgrad/device/kernel.h>
#include <shardgrad/device/residence.h>

#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>
#include <vector>

namespace shardgrad::detail {

struct DeviceIsFull : std::runtime_error {
  using runtime_error::runtime_error;
};

class Gpu {
public:
  /// For a thread that is about to call the backend.
  class Lock {
  public:
    explicit Lock(Gpu& gpu) : lock_(gpu.mutex) { gpu.backend.select(gpu.number_); }

  private:
    std::lock_guard<std::recursive_mutex> lock_;
  };

  Backend& backend;
  const DeviceLimits limits;
  DeviceTraffic traffic;
  /// One thread at a time uses the device, and all that describes its memory.
  std::recursive_mutex mutex;

  /// The ranks of a machine take its devices in turn. Null, with the reason, if there is none to use.
  static Gpu* open(Backend& backend, std::size_t rank_on_machine, std::string& problem);
  /// Null until then.
  static Gpu* opened();

  int number() const { return number_; }
  /// How much more it could give out.
  std::size_t room() const { return limits.free_bytes - std::min(limits.free_bytes, traffic.bytes_in_use); }

  void upload(void* to, const void* from, std::size_t bytes);
  void download(void* to, const void* from, std::size_t bytes);

private:
  friend class Buffer;

  Gpu(Backend& backend, int number) : backend(backend), limits(backend.limits()), number_(number) {}
  void* allocate(std::size_t bytes);
  void* take_idle(std::size_t bytes);

  int number_;
  std::multimap<std::size_t, void*> idle_;
};

/// Memory on the opened device. Making one throws DeviceIsFull if there is no room.
class Buffer {
public:
  Buffer() = default;
  explicit Buffer(std::size_t bytes);
  Buffer(const void* contents, std::size_t bytes);
  template <class T> explicit Buffer(const std::vector<T>& items) : Buffer(items.data(), items.size() * sizeof(T)) {}
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(memory_, other.memory_), std::swap(bytes_, other.bytes_), std::swap(is_pooled_, other.is_pooled_);
    return *this;
  }
  ~Buffer();
  /// Memory that stays another's.
  static Buffer over(const void* memory, std::size_t bytes);

  explicit operator bool() const { return memory_ != nullptr; }
  template <class T = std::byte> T* data() const { return static_cast<T*>(memory_); }
  Word place() const { return reinterpret_cast<Word>(memory_); }
  std::size_t size() const { return bytes_; }

private:
  void* memory_ = nullptr;
  std::size_t bytes_ = 0;
  bool is_pooled_ = true;
};

inline std::size_t parts_in(std::size_t count, std::size_t length) { return (count + length - 1) / length; }
inline std::size_t round_up(std::size_t count, std::size_t unit) { return parts_in(count, unit) * unit; }

} // namespace shardgrad::detail
