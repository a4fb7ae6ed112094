// Values that stand for elements which lie elsewhere.
#pragma once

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

/// The type of a gradient, and of a copy that owns its elements.
template <class T> using Owned = typename Owning<T>::type;

template <class T>
concept View = !std::is_same_v<T, Owned<T>>;

template <class T> Owned<T> owned_copy(const T& x) {
  if constexpr (View<T>) return Owning<T>::copy(x);
  else return x;
}

/// Whether a function may change what it takes in this way.
template <class Param> constexpr bool lets_callee_write() {
  if constexpr (View<std::remove_cvref_t<Param>>) return Owning<std::remove_cvref_t<Param>>::writes;
  else return std::is_lvalue_reference_v<Param> && !std::is_const_v<std::remove_reference_t<Param>>;
}

} // namespace shardgrad::detail
