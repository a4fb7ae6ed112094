#include <shardgrad/support/bytes.h>

#include <algorithm>
#include <limits>
#include <new>
#include <stdexcept>

namespace shardgrad::detail {

void* allocate_aligned(std::size_t count, std::size_t element_size) {
  if (count > std::numeric_limits<std::ptrdiff_t>::max() / element_size) throw std::bad_array_new_length();
  // Whole cache lines, so that no two threads' buffers share one.
  const std::size_t size = (count * element_size + cache_line - 1) / cache_line * cache_line;
  return ::operator new(size, std::align_val_t(cache_line));
}

void free_aligned(const void* memory) noexcept {
  ::operator delete(const_cast<void*>(memory), std::align_val_t(cache_line));
}

void Bytes::grow(std::size_t needed) {
  const std::size_t capacity = std::max({needed, 2 * capacity_, cache_line});
  auto* const larger = static_cast<std::byte*>(allocate_aligned(capacity, 1));
  if (size_ != 0) std::memcpy(larger, data_, size_);
  free_aligned(data_);
  data_ = larger;
  capacity_ = capacity;
}

void Reader::throw_truncated() { throw std::runtime_error("shardgrad: encoded data ends too early"); }

} // namespace shardgrad::detail
