// Values that stand for elements which lie elsewhere.
#pragma once

#include <shardgrad/support/matrices.h>

#include <span>
#include <type_traits>
#include <vector>

namespace shardgrad::detail {

template <class T> inline constexpr bool is_span = false;
template <class T, std::size_t N> inline constexpr bool is_span<std::span<T, N>> = true;

template <class T> struct Owning {
  using type = T;
};
template <class T, std::size_t N> struct Owning<std::span<T, N>> {
  using type = std::vector<std::remove_const_t<T>>;
  static constexpr bool writes = !std::is_const_v<T>;
  static type copy(std::span<T, N> x) { return type(x.begin(), x.end()); }
  static auto view(auto& owner) { return std::span<T, N>(owner.data(), owner.size()); }
};

/// Eigen's Map and Ref.
template <template <class, int, class> class Kind, class Viewed, int alignment, class Stride>
  requires ViewsPlainMatrix<std::remove_const_t<Viewed>, alignment, Stride>
struct Owning<Kind<Viewed, alignment, Stride>> {
  using type = std::remove_const_t<Viewed>;
  using Whole = Kind<Viewed, alignment, Stride>;
  static constexpr bool writes = !std::is_const_v<Viewed>;
  static type copy(const Whole& x) { return type(x); }
  static Whole view(const type& owner) { return over(owner.data(), matrix_shape(owner)); }

  /// Entries that lie as those of a plain matrix do.
  static Whole over(const typename type::Scalar* entries, MatrixShape shape) {
    const auto rows = static_cast<std::ptrdiff_t>(shape.rows), cols = static_cast<std::ptrdiff_t>(shape.cols);
    auto* const first = const_cast<typename type::Scalar*>(entries);
    if constexpr (std::is_constructible_v<Whole, type&>) {
      typename type::MapType whole(first, rows, cols);
      return Whole(whole);
    } else {
      return Whole(first, rows, cols, stride_for(type::IsRowMajor ? cols : rows));
    }
  }

  static constexpr int inner = Stride::InnerStrideAtCompileTime, outer = Stride::OuterStrideAtCompileTime;
  static constexpr bool has_natural_strides = inner != dynamic_length && outer != dynamic_length;

  static Stride stride_for([[maybe_unused]] std::ptrdiff_t inner_size) {
    if constexpr (has_natural_strides) return Stride();
    else if constexpr (std::is_constructible_v<Stride, std::ptrdiff_t, std::ptrdiff_t>)
      return Stride(outer == 0 ? 0 : inner_size, inner == 0 ? 0 : 1);
    else return Stride(outer == 0 ? 1 : inner_size);
  }
};

/// The type of a gradient, and of a copy that owns its elements.
template <class T> using Owned = typename Owning<T>::type;

/// The base of `Owning` for a value with views among its parts. Generated code specialises that for the user's structs.
struct OwningParts {};

template <class T>
concept HoldsViews = std::is_base_of_v<OwningParts, Owning<T>>;

template <class T>
concept View = !std::is_same_v<T, Owned<T>> && !HoldsViews<T>;

template <class T>
concept MatrixView = View<T> && DenseMatrix<Owned<T>>;

template <class Item, class Allocator>
  requires MatrixView<Item> || HoldsViews<Item>
struct Owning<std::vector<Item, Allocator>> : OwningParts {
  using type = std::vector<Owned<Item>>;
};

/// Whether its entries lie otherwise than those of its copy.
template <class T> bool has_gaps([[maybe_unused]] const T& x) {
  if constexpr (MatrixView<T>)
    return (x.innerSize() > 1 && x.innerStride() != 1) || (x.outerSize() > 1 && x.outerStride() != x.innerSize());
  else if constexpr (requires { Owning<T>::has_gaps(x); }) return Owning<T>::has_gaps(x);
  else return false;
}

template <class T> Owned<T> owned_copy(const T& x) {
  if constexpr (View<T>) return Owning<T>::copy(x);
  else return x;
}

/// Whether a function may change what it takes in this way.
template <class Param> constexpr bool lets_callee_write() {
  if constexpr (View<std::remove_cvref_t<Param>>) return Owning<std::remove_cvref_t<Param>>::writes;
  else return std::is_lvalue_reference_v<Param> && !std::is_const_v<std::remove_reference_t<Param>>;
}

/// Where a function takes a view, it gets one of the owner. It never gets to move from its argument.
template <class Param, class T, class Plain = std::remove_cvref_t<Param>> decltype(auto) passed_as(T& x) {
  if constexpr (View<Plain> && std::is_same_v<Owned<Plain>, std::remove_const_t<T>>) return Owning<Plain>::view(x);
  else if constexpr (std::is_rvalue_reference_v<Param> && std::is_copy_constructible_v<Plain>) return Plain(x);
  else return x;
}

template <class R, class... Params> R call_with(R (*function)(Params...), auto&&... values) {
  return [&](auto&&... passed) -> R { return function(static_cast<Params>(passed)...); }(passed_as<Params>(values)...);
}

} // namespace shardgrad::detail
