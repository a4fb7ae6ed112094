#pragma once

#include <shardgrad/exec/layout.h>
#include <shardgrad/support/bytes.h>

#include <cstddef>
#include <memory>
#include <new>

namespace shardgrad::detail {

/// What keeps a container's elements alive. `owner` is null when they are borrowed, or if the container was default
/// constructed. On every rank, containers that are copies of each other have the same control block, and no others do.
struct Storage {
  Layout layout;
  std::shared_ptr<const void> owner;
};

/// It owns no elements, but still tells for how long a container that borrows them lives.
inline Storage borrowing(const Layout& layout) { return {layout, {std::make_shared<char>(), nullptr}}; }

/// The room on each side of an array of shards, or of their shadows, where `roll` puts the edges of the neighbours.
std::size_t margin_for(std::size_t bytes);

/// Uninitialised, aligned to a cache line, and between margins. Throws std::bad_alloc, also if the size overflows.
std::shared_ptr<void> allocate_shards(std::size_t count, std::size_t element_size);
/// Has `destroy` called for that memory before it is freed.
void destroy_shards_with(const Storage& storage, void (*destroy)(void* first, std::size_t bytes));
/// Of the elements that the storage owns. Zero unless they are from `allocate_shards`.
std::size_t margin_of(const Storage& storage);
/// Zeroes the margins of memory from `allocate_shards`.
void clear_margins(const Storage& storage);
/// Whether its elements may be changed in place. If so, it gets a new control block, so that no cache knows it.
bool renew_if_unshared(Storage& storage);

/// The elements of storage fresh from `allocate`, to fill before a container shares them.
template <class T> T* writable(const Storage& storage) {
  return static_cast<T*>(const_cast<void*>(storage.owner.get()));
}

/// Owns local_size() * per_element default-initialised T at owner.get().
template <class T> Storage allocate(const Layout& layout, std::size_t per_element = 1) {
  static_assert(alignof(T) <= cache_line);
  std::size_t count = 0;
  if (__builtin_mul_overflow(layout.local_size(), per_element, &count)) throw std::bad_array_new_length();
  Storage storage{layout, allocate_shards(count, sizeof(T))};
  std::uninitialized_default_construct_n(writable<T>(storage), count);
  if constexpr (!std::is_trivially_destructible_v<T>)
    destroy_shards_with(
        storage, [](void* first, std::size_t bytes) { std::destroy_n(static_cast<T*>(first), bytes / sizeof(T)); });
  return storage;
}

} // namespace shardgrad::detail
