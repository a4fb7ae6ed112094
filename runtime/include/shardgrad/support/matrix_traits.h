// How Eigen's matrices hold their entries.
#pragma once

#include <shardgrad/support/collection_traits.h>
#include <shardgrad/support/views.h>

#include <algorithm>
#include <memory>
#include <tuple>

namespace shardgrad::detail::traits {

template <class T> struct Dense : Defaults {
  using Item = typename T::Scalar;
  static constexpr bool is_numeric = true, is_indirect = is_on_heap<T>;
  static constexpr bool is_row_major = DensePart<T>::IsRowMajor && !has_one_dimension<T>;
  static std::size_t extent(const T& x) { return static_cast<std::size_t>(dense_part(x).size()); }
  static MatrixShape shape(const T& x) { return matrix_shape(dense_part(x)); }
  static auto first(auto& x) { return dense_part(x).data(); }
  static void refill(T& x, MatrixShape shape, auto fill) {
    dense_part(x).resize(static_cast<std::ptrdiff_t>(shape.rows), static_cast<std::ptrdiff_t>(shape.cols));
    fill(first(x), extent(x));
  }
};

/// For a collection whose items are in runs. Its traits have `runs(x)`, and `run(x, k)`, which gives a span.
template <class Traits, class T> class RunIterator {
public:
  explicit RunIterator(T& x) : x_(x) { find_run(); }
  auto& operator*() const { return rest_.front(); }
  void operator++() {
    rest_ = rest_.subspan(1);
    find_run();
  }

private:
  void find_run() {
    while (rest_.empty() && next_ < Traits::runs(x_)) rest_ = Traits::run(x_, next_++);
  }

  T& x_;
  std::size_t next_ = 0;
  decltype(Traits::run(std::declval<T&>(), 0)) rest_;
};

/// A Map or a Ref. Its items come in the order of its copy's.
template <class T> struct Strided : Defaults {
  using Item = typename T::Scalar;
  static constexpr bool is_numeric = true, is_indirect = true, is_row_major = Dense<Owned<T>>::is_row_major;
  static std::size_t extent(const T& x) { return static_cast<std::size_t>(x.size()); }
  static MatrixShape shape(const T& x) { return matrix_shape(x); }
  static auto first(const T& x) { return RunIterator<Strided, const T>(x); }
  static const Item* origin(const T& x) { return x.data(); }

  static std::size_t runs(const T& x) { return extent(x) == 0 ? 0 : extent(x) / run_length(x); }
  static auto run(const T& x, std::size_t k) {
    using Entry = std::conditional_t<Owning<T>::writes, Item, const Item>;
    const auto position = static_cast<std::ptrdiff_t>(k * run_length(x));
    return std::span(const_cast<Entry*>(x.data()) + position / x.innerSize() * x.outerStride() +
                         position % x.innerSize() * x.innerStride(),
                     run_length(x));
  }

private:
  static std::size_t run_length(const T& x) {
    return !has_gaps(x) ? extent(x) : x.innerStride() == 1 ? static_cast<std::size_t>(x.innerSize()) : 1;
  }
};

/// Its items are the entries that it stores, and its shape says where those are.
template <class T> struct Sparse : Defaults {
  using Item = typename T::Scalar;
  using Index = typename T::StorageIndex;
  /// As in a compressed matrix: where each column or row starts, and then the end, and the inner index of each entry.
  using Pattern = std::tuple<MatrixShape, std::vector<Index>, std::vector<Index>>;

  static constexpr bool is_numeric = true, is_indirect = true, is_row_major = T::IsRowMajor;
  static std::size_t extent(const T& x) { return static_cast<std::size_t>(x.nonZeros()); }
  template <class X> static auto first(X& x) { return RunIterator<Sparse, X>(x); }
  static const Item* origin(const T& x) { return x.valuePtr(); }
  static const void* pointer_to_items(const T& x) { return std::addressof(x.data()); }
  static std::size_t storage_size(const T& x) { return static_cast<std::size_t>(x.data().size()); }

  static std::size_t runs(const T& x) { return x.isCompressed() ? 1 : static_cast<std::size_t>(x.outerSize()); }
  static auto run(auto& x, std::size_t k) {
    const Index* const starts = x.outerIndexPtr();
    const auto count = x.isCompressed() ? x.nonZeros() : x.innerNonZeroPtr()[k];
    return std::span(x.valuePtr() + starts[k], static_cast<std::size_t>(count));
  }

  static Pattern shape(const T& x) {
    std::vector<Index> starts{0}, indices;
    indices.reserve(extent(x));
    for (std::ptrdiff_t outer = 0; outer < x.outerSize(); ++outer) {
      for (typename T::InnerIterator entry(x, outer); entry; ++entry) indices.push_back(entry.index());
      starts.push_back(static_cast<Index>(indices.size()));
    }
    return {matrix_shape(x), std::move(starts), std::move(indices)};
  }

  static void refill(T& x, const Pattern& pattern, auto fill) {
    const auto& [shape, starts, indices] = pattern;
    x.resize(static_cast<std::ptrdiff_t>(shape.rows), static_cast<std::ptrdiff_t>(shape.cols));
    x.resizeNonZeros(static_cast<std::ptrdiff_t>(indices.size()));
    std::copy(starts.begin(), starts.end(), x.outerIndexPtr());
    std::copy(indices.begin(), indices.end(), x.innerIndexPtr());
    fill(x.valuePtr(), indices.size());
  }

  /// Unlike a copy, `d` gets the same room between its columns as `x`, so that their entries have the same offsets.
  static void lay_out_like(T& d, const T& x) {
    d.resize(x.rows(), x.cols());
    d.resizeNonZeros(x.data().size());
    std::copy_n(x.outerIndexPtr(), x.outerSize() + 1, d.outerIndexPtr());
    std::copy_n(x.innerIndexPtr(), x.data().size(), d.innerIndexPtr());
    std::fill_n(d.valuePtr(), x.data().size(), Item());
    if (x.isCompressed()) return;
    d.uncompress();
    std::copy_n(x.innerNonZeroPtr(), x.outerSize(), d.innerNonZeroPtr());
  }
};

/// Any other dense expression. It can only be read.
struct Coefficients : Defaults {
  static MatrixShape extent(const auto& x) { return matrix_shape(x); }
  static void each(auto& x, auto& visit) {
    for (decltype(x.cols()) j = 0; j < x.cols(); ++j)
      for (decltype(x.rows()) i = 0; i < x.rows(); ++i) visit(x.coeff(i, j));
  }
};

template <class T> struct SparseCoefficients : Coefficients {
  static void each(const T& x, auto& visit) {
    for (decltype(x.outerSize()) outer = 0; outer < x.outerSize(); ++outer)
      for (typename T::InnerIterator entry(x, outer); entry; ++entry)
        visit(std::tuple(outer, entry.index(), entry.value()));
  }
};

} // namespace shardgrad::detail::traits
