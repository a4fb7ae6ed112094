// A checkpoint holds a matrix as standard values. They do not depend on its storage order.
#pragma once

#include <shardgrad/support/collections.h>

#include <algorithm>
#include <cstdint>
#include <limits>

namespace shardgrad::detail {

/// Throws std::invalid_argument.
[[noreturn]] void throw_matrix_does_not_fit(std::uint64_t rows, std::uint64_t cols);
/// Throws std::runtime_error.
[[noreturn]] void throw_not_a_matrix();

/// Has the `type` that stands for T in a file, `from(x)` to make one, and `assign(x, stored)`, which checks it.
template <class T> struct StoredForm;

template <FixedMatrix T> struct StoredForm<T> {
  static constexpr std::size_t rows = DensePart<T>::RowsAtCompileTime, cols = DensePart<T>::ColsAtCompileTime;
  using type = std::conditional_t<has_one_dimension<T>, std::array<ItemOf<T>, rows * cols>,
                                  std::array<std::array<ItemOf<T>, cols>, rows>>;

  static type from(const T& x) {
    type stored;
    for_each_by_rows(x, [&, k = std::size_t{0}](const auto& entry) mutable { at(stored, k++) = entry; });
    return stored;
  }
  static void assign(T& x, const type& stored) {
    for_each_by_rows(x, [&, k = std::size_t{0}](auto& entry) mutable { entry = at(stored, k++); });
  }

private:
  static auto& at(auto& stored, std::size_t k) {
    if constexpr (has_one_dimension<T>) return stored[k];
    else return stored[k / cols][k % cols];
  }
};

template <DenseMatrix T>
  requires(!FixedMatrix<T>)
struct StoredForm<T> {
  using Entries = std::vector<ItemOf<T>>;
  using type = std::conditional_t<has_one_dimension<T>, Entries, std::tuple<std::uint64_t, std::uint64_t, Entries>>;

  static type from(const T& x) {
    Entries entries;
    entries.reserve(TraitsOf<T>::extent(x));
    for_each_by_rows(x, [&](const auto& entry) { entries.push_back(entry); });
    if constexpr (has_one_dimension<T>) return entries;
    else return {x.rows(), x.cols(), std::move(entries)};
  }

  static void assign(T& x, const type& stored) {
    if constexpr (!has_one_dimension<T>) fill(x, {std::get<0>(stored), std::get<1>(stored)}, std::get<2>(stored));
    else fill(x, T::ColsAtCompileTime == 1 ? MatrixShape{stored.size(), 1} : MatrixShape{1, stored.size()}, stored);
  }

private:
  static void fill(T& x, MatrixShape shape, const Entries& entries) {
    std::size_t count = 0;
    if (__builtin_mul_overflow(shape.rows, shape.cols, &count) || count != entries.size()) throw_not_a_matrix();
    if (!can_have_shape<T>(shape)) throw_matrix_does_not_fit(shape.rows, shape.cols);
    TraitsOf<T>::refill(x, shape, [](void*, std::size_t) {});
    for_each_by_rows(x, [next = entries.begin()](auto& entry) mutable { entry = *next++; });
  }
};

template <SparseMatrix T> struct StoredForm<T> {
  struct Entry {
    std::uint64_t row, col;
    ItemOf<T> value;
  };
  using type = std::tuple<std::uint64_t, std::uint64_t, std::vector<Entry>>;

  static type from(const T& x) {
    std::vector<Entry> entries;
    for (std::ptrdiff_t outer = 0; outer < x.outerSize(); ++outer)
      for (typename T::InnerIterator each(x, outer); each; ++each)
        entries.push_back(
            {static_cast<std::uint64_t>(each.row()), static_cast<std::uint64_t>(each.col()), each.value()});
    sort(entries, true);
    return {x.rows(), x.cols(), std::move(entries)};
  }

  static void assign(T& x, type stored) {
    using Index = typename T::StorageIndex;
    auto& [rows, cols, entries] = stored;
    if (std::max({rows, cols, entries.size()}) > std::uint64_t{std::numeric_limits<Index>::max()})
      throw_matrix_does_not_fit(rows, cols);
    sort(entries, T::IsRowMajor);
    std::vector<Index> starts((T::IsRowMajor ? rows : cols) + 1), indices;
    for (const Entry* last = nullptr; const Entry& each : entries) {
      if (each.row >= rows || each.col >= cols || (last && last->row == each.row && last->col == each.col))
        throw_not_a_matrix();
      last = &each;
      ++starts[(T::IsRowMajor ? each.row : each.col) + 1];
      indices.push_back(static_cast<Index>(T::IsRowMajor ? each.col : each.row));
    }
    for (std::size_t k = 1; k < starts.size(); ++k) starts[k] += starts[k - 1];
    TraitsOf<T>::refill(x, {{rows, cols}, std::move(starts), std::move(indices)}, [](void*, std::size_t) {});
    for (ItemOf<T>* next = x.valuePtr(); const Entry& each : entries) *next++ = each.value;
  }

private:
  static void sort(std::vector<Entry>& entries, bool by_rows) {
    const auto key = [&](const Entry& each) {
      return by_rows ? std::pair(each.row, each.col) : std::pair(each.col, each.row);
    };
    std::sort(entries.begin(), entries.end(), [&](const Entry& a, const Entry& b) { return key(a) < key(b); });
  }
};

template <class T>
concept StoredInAnotherForm = DenseValue<T> || SparseMatrix<T>;

} // namespace shardgrad::detail
