// Makes containers from what each rank has or can compute.
#pragma once

#include <shardgrad/data/containers.h>
#include <shardgrad/exec/collective_call.h>
#include <shardgrad/exec/stage.h>

#include <memory>
#include <span>
#include <vector>

namespace shardgrad {
namespace detail {

struct RowsShape {
  Layout layout;
  std::size_t cols;
};

/// Collective: throws std::invalid_argument on every rank unless each has whole rows of one width. A rank with no
/// values may pass 0 for `cols`.
RowsShape shape_from_local_values(std::size_t values, std::size_t cols);

/// Takes over a vector's elements as an array. std::vector<bool> has none, so it is unpacked.
template <class T> std::shared_ptr<const T> adopt(std::vector<T> values) {
  if (values.empty()) return std::static_pointer_cast<const T>(allocate_shards(0, sizeof(T)));
  if constexpr (std::is_same_v<T, bool>) {
    const std::shared_ptr<bool[]> flags(new bool[values.size()]);
    for (std::size_t i = 0; i < values.size(); ++i) flags.get()[i] = values[i];
    return {flags, flags.get()};
  } else {
    const auto kept = std::make_shared<const std::vector<T>>(std::move(values));
    return {kept, kept->data()};
  }
}

} // namespace detail

/// `fill(i, out)` writes row i, on the rank that owns it. `out` starts as zeros.
template <class T, class F> Rows<T> make_rows(std::size_t n, std::size_t cols, F fill) {
  detail::CollectiveCall call("make_rows");
  call.compare("n", n).compare("cols", cols).compare_type<F>("f");
  const Layout layout = detail::even_layout(n);
  auto rows = detail::fresh_container<Rows<T>>(layout, cols);
  detail::run_chunks(layout, {}, [&](const detail::Chunk& chunk, double*) {
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
      const std::span<T> row(detail::unshared_data(rows) + i * cols, cols);
      for (T& value : row) value = T{};
      fill(layout.offset() + i, row);
    }
  });
  return rows;
}

/// The ranks' vectors, one after another.
template <class T> Sharded<T> from_local(std::vector<T> mine) {
  detail::CollectiveCall call("from_local");
  call.compare_type<T>("the type of the elements");
  const Layout layout = detail::layout_from_local_size(mine.size());
  const auto values = detail::adopt(std::move(mine));
  return Sharded<T>({layout, values}, values.get(), layout.local_size());
}

/// The ranks' rows, one after another.
template <class T> Rows<T> rows_from_local(std::vector<T> mine, std::size_t cols) {
  detail::CollectiveCall call("rows_from_local");
  call.compare_type<T>("the type of the elements");
  const detail::RowsShape shape = detail::shape_from_local_values(mine.size(), cols);
  const auto values = detail::adopt(std::move(mine));
  return Rows<T>({shape.layout, values}, values.get(), shape.layout.local_size(), shape.cols);
}

/// Like `from_local`, without copying. The memory must outlive the result and its copies, and not change meanwhile.
template <class T, std::size_t N> Sharded<std::remove_const_t<T>> borrow(std::span<T, N> mine) {
  detail::CollectiveCall call("borrow");
  call.compare_type<T>("the type of the elements");
  return {detail::borrowing(detail::layout_from_local_size(mine.size())), mine.data(), mine.size()};
}

template <class T, std::size_t N> Rows<std::remove_const_t<T>> borrow(std::span<T, N> mine, std::size_t cols) {
  detail::CollectiveCall call("borrow");
  call.compare_type<T>("the type of the elements");
  const detail::RowsShape shape = detail::shape_from_local_values(mine.size(), cols);
  return {detail::borrowing(shape.layout), mine.data(), shape.layout.local_size(), shape.cols};
}

template <class T> Sharded<T> borrow(const std::vector<T>& mine) { return borrow(std::span<const T>(mine)); }
template <class T> Rows<T> borrow(const std::vector<T>& mine, std::size_t cols) {
  return borrow(std::span<const T>(mine), cols);
}
/// A temporary would be gone before its elements are read: use `from_local`.
template <class T> void borrow(const std::vector<T>&& mine, std::size_t cols = 0) = delete;

} // namespace shardgrad
