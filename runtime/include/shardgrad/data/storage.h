#pragma once

#include <shardgrad/exec/layout.h>
#include <shardgrad/support/bytes.h>

#include <cstddef>
#include <memory>
#include <new>

namespace shardgrad::detail {

/// What keeps a container's elements alive. `owner` is null when they are borrowed or there are none.
struct Storage {
  Layout layout;
  std::shared_ptr<const void> owner;
};

/// It owns no elements, but still tells for how long a container that borrows them lives.
inline Storage borrowing(const Layout& layout) { return {layout, {std::make_shared<char>(), nullptr}}; }

/// Owns local_size() * per_element default-initialised T at owner.get(), which is 64-byte aligned.
template <class T> Storage allocate(const Layout& layout, std::size_t per_element = 1) {
  static_assert(alignof(T) <= cache_line);
  std::size_t count = 0;
  if (__builtin_mul_overflow(layout.local_size(), per_element, &count)) throw std::bad_array_new_length();
  if (count == 0) return {layout, nullptr};
  T* const elements = static_cast<T*>(allocate_aligned(count, sizeof(T)));
  try {
    std::uninitialized_default_construct_n(elements, count);
  } catch (...) {
    free_aligned(elements);
    throw;
  }
  const auto release = [count](T* first) {
    std::destroy_n(first, count);
    free_aligned(first);
  };
  return {layout, std::shared_ptr<const void>(elements, release)};
}

/// The elements of storage fresh from `allocate`, to fill before a container shares them.
template <class T> T* writable(const Storage& storage) {
  return static_cast<T*>(const_cast<void*>(storage.owner.get()));
}

} // namespace shardgrad::detail
