#pragma once

#include <shardgrad/data/containers.h>
#include <shardgrad/io/number_type.h>
#include <shardgrad/io/path.h>
#include <shardgrad/support/function_ref.h>

#include <optional>

namespace shardgrad {
namespace detail {

/// Once the header is checked, `allocate` returns room for this rank's rows.
void read_npy_rows(const Path& path, NumberType type, FunctionRef<void*(const Layout&, std::size_t cols)> allocate);
/// Without `cols`, the array has one dimension.
void write_npy_rows(const Path& path, NumberType type, const Layout& layout, std::optional<std::size_t> cols,
                    const void* local);

} // namespace detail

/// Collective: a NumPy array of one or two dimensions, converted to T. One dimension gives one column.
template <detail::FileNumber T = double> Rows<T> read_npy(const detail::Path& path) {
  Rows<T> rows;
  detail::read_npy_rows(path, detail::number_type<T>, [&](const Layout& layout, std::size_t cols) {
    rows = detail::fresh_container<Rows<T>>(layout, cols);
    return detail::unshared_data(rows);
  });
  return rows;
}

/// Collective: writes a one-dimensional array. The file appears whole or not at all.
template <detail::FileNumber T> void write_npy(const detail::Path& path, const Sharded<T>& xs) {
  detail::write_npy_rows(path, detail::number_type<T>, xs.layout(), std::nullopt, xs.local().data());
}

/// Collective: writes a two-dimensional array. The file appears whole or not at all.
template <detail::FileNumber T> void write_npy(const detail::Path& path, const Rows<T>& xs) {
  detail::write_npy_rows(path, detail::number_type<T>, xs.layout(), xs.cols(), xs.local().data());
}

} // namespace shardgrad
