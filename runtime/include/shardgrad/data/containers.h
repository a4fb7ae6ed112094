// The compiler lowers the members of these classes, and relies on their fields and the fields' order.
#pragma once

#include <shardgrad/data/storage.h>
#include <shardgrad/device/residence.h>
#include <shardgrad/support/collections.h>

#include <cstddef>
#include <span>
#include <utility>

namespace shardgrad {

namespace detail {
struct Access {
  /// The elements may be on a GPU, so this is not for reading them.
  template <class Xs> static auto& place(Xs&& xs) { return xs.data_; }
  template <class Xs> static auto* data(const Xs& xs) { return fetch(xs.data_); }
  template <class Xs> static auto& count(Xs&& xs) { return xs.count_; }
  template <class Xs> static auto& storage(Xs&& xs) { return xs.storage_; }
};
} // namespace detail

/// An immutable array of which each rank holds one contiguous part. Copies share the elements.
template <class T> class Sharded {
public:
  using value_type = T;

  Sharded() = default;
  Sharded(detail::Storage storage, const T* data, std::size_t count)
      : data_(data), count_(count), storage_(std::move(storage)) {}

  std::size_t size() const { return storage_.layout.size(); }
  std::size_t offset() const { return storage_.layout.offset(); }
  const Layout& layout() const { return storage_.layout; }
  std::span<const T> local() const { return std::span<const T>(detail::fetch(data_), count_); }

private:
  friend struct detail::Access;

  const T* data_ = nullptr;
  std::size_t count_ = 0;
  detail::Storage storage_;
};

/// An immutable row-major matrix of which each rank holds consecutive rows. Copies share the elements.
template <class T> class Rows {
public:
  using value_type = T;

  Rows() = default;
  Rows(detail::Storage storage, const T* data, std::size_t count, std::size_t cols)
      : data_(data), count_(count), cols_(cols), storage_(std::move(storage)) {}

  /// The number of rows.
  std::size_t size() const { return storage_.layout.size(); }
  std::size_t cols() const { return cols_; }
  std::size_t offset() const { return storage_.layout.offset(); }
  const Layout& layout() const { return storage_.layout; }
  /// This rank's rows, one after another.
  std::span<const T> local() const { return std::span<const T>(detail::fetch(data_), count_ * cols_); }

private:
  friend struct detail::Access;

  const T* data_ = nullptr;
  std::size_t count_ = 0;
  std::size_t cols_ = 0;
  detail::Storage storage_;
};

namespace detail {

template <class Xs>
concept Container = is_instance<Xs, Sharded> || is_instance<Xs, Rows>;

/// How many `value_type` make one element.
template <class T> std::size_t width_of(const Sharded<T>& /*xs*/) { return 1; }
template <class T> std::size_t width_of(const Rows<T>& xs) { return xs.cols(); }

/// Its items are this rank's.
template <class Xs> struct ShardedTraits : traits::Defaults {
  using Item = typename Xs::value_type;
  static constexpr const char* name = is_instance<Xs, Rows> ? "rows" : "sharded";
  static constexpr bool is_numeric = true, is_indirect = true, is_sharded = true;
  static std::size_t extent(const Xs& xs) { return Access::count(xs) * width_of(xs); }
  static const Item* first(const Xs& xs) { return Access::data(xs); }
};
template <class T> struct CollectionTraits<Sharded<T>> : ShardedTraits<Sharded<T>> {};
template <class T> struct CollectionTraits<Rows<T>> : ShardedTraits<Rows<T>> {};

/// Over the elements at `data`, which `storage` keeps alive.
template <Container Xs> Xs container_over(const Storage& storage, const ItemOf<Xs>* data, std::size_t width) {
  if constexpr (is_instance<Xs, Rows>) return Xs(storage, data, storage.layout.local_size(), width);
  else return Xs(storage, data, storage.layout.local_size());
}

/// With default-initialised elements, to fill through `unshared_data` before anything shares them.
template <Container Xs> Xs fresh_container(const Layout& layout, std::size_t width = 1) {
  const Storage storage = allocate<ItemOf<Xs>>(layout, width);
  return container_over<Xs>(storage, writable<ItemOf<Xs>>(storage), width);
}
template <Container Xs> ItemOf<Xs>* unshared_data(const Xs& xs) { return writable<ItemOf<Xs>>(Access::storage(xs)); }

template <Container Xs> Xs with_own_elements(const Xs& xs) {
  Xs copy = fresh_container<Xs>(xs.layout(), width_of(xs));
  for (ItemOf<Xs>* to = unshared_data(copy); const auto& item : xs.local()) *to++ = item;
  return copy;
}

} // namespace detail
} // namespace shardgrad
