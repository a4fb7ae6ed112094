// The compiler lowers the members of these classes, and relies on their fields and the fields' order.
#pragma once

#include <shardgrad/data/storage.h>
#include <shardgrad/support/fields.h>

#include <cstddef>
#include <span>
#include <utility>

namespace shardgrad {

namespace detail {
struct Access {
  template <class Xs> static auto data(const Xs& xs) { return xs.data_; }
  template <class Xs> static std::size_t count(const Xs& xs) { return xs.count_; }
  template <class Xs> static const Storage& storage(const Xs& xs) { return xs.storage_; }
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
  std::span<const T> local() const { return std::span<const T>(data_, count_); }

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
  std::span<const T> local() const { return std::span<const T>(data_, count_ * cols_); }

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

/// A container of the same kind and width as `xs`, over other elements.
template <class T> Sharded<T> rebuilt(const Sharded<T>& /*xs*/, const Storage& storage, const T* data) {
  return Sharded<T>(storage, data, storage.layout.local_size());
}
template <class T> Rows<T> rebuilt(const Rows<T>& xs, const Storage& storage, const T* data) {
  return Rows<T>(storage, data, storage.layout.local_size(), xs.cols());
}

} // namespace detail
} // namespace shardgrad
