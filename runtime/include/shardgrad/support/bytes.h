#pragma once

#include <shardgrad/support/function_ref.h>

#include <cstddef>
#include <cstring>
#include <span>
#include <utility>

namespace shardgrad::detail {

inline constexpr std::size_t cache_line = 64;

/// Memory for `count` elements, aligned to a cache line. Throws std::bad_alloc, also if the size overflows.
void* allocate_aligned(std::size_t count, std::size_t element_size);
void free_aligned(const void* memory) noexcept;

/// A growable buffer that starts on a cache line and does not initialise what it adds.
class Bytes {
public:
  Bytes() = default;
  Bytes(Bytes&& other) noexcept { swap(other); }
  Bytes& operator=(Bytes&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Bytes() { free_aligned(data_); }

  std::byte* data() { return data_; }
  const std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::span<const std::byte> view() const { return {data_, size_}; }

  void clear() { size_ = 0; }
  void resize(std::size_t size) {
    if (size > capacity_) grow(size);
    size_ = size;
  }
  void append(const void* source, std::size_t size) {
    if (size == 0) return;
    resize(size_ + size);
    std::memcpy(data_ + size_ - size, source, size);
  }
  void swap(Bytes& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

private:
  void grow(std::size_t needed);

  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// Reads a buffer from the front. Reading past its end throws std::runtime_error.
class Reader {
public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }
  std::span<const std::byte> take(std::size_t size) {
    if (size > rest_.size()) throw_truncated();
    const auto taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }
  void read(void* target, std::size_t size) {
    if (size != 0) std::memcpy(target, take(size).data(), size);
  }

private:
  [[noreturn]] static void throw_truncated();

  std::span<const std::byte> rest_;
};

// These write and read a run of this rank's elements.
using EncodeElements = FunctionRef<void(std::size_t first, std::size_t count, Bytes&)>;
using DecodeElements = FunctionRef<void(std::size_t first, std::size_t count, Reader&)>;

} // namespace shardgrad::detail
