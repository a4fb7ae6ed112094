// Walks the numbers inside nested vectors, arrays, optionals and records.
#pragma once

#include <shardgrad/support/fields.h>

#include <cstddef>
#include <type_traits>

namespace shardgrad::detail {

/// Parts of a value that arithmetic on it passes over: enums, strings and packed flags.
template <class T>
concept Label = std::is_enum_v<T> || std::is_same_v<T, std::vector<bool>> || requires { typename T::traits_type; };

template <class T>
concept List = (Vector<T> || FixedArray<T> || is_span<T>) && !Label<T>;

[[noreturn]] void throw_unequal_lengths(std::size_t a, std::size_t b);

/// Calls `visit` on each part of `value` that is not a list, an optional or a record.
template <class T, class F> void for_each_leaf(T& value, F&& visit) {
  using Plain = std::remove_const_t<T>;
  if constexpr (List<Plain>) {
    for (auto& item : value) for_each_leaf(item, visit);
  } else if constexpr (Optional<Plain>) {
    if (value) for_each_leaf(*value, visit);
  } else if constexpr (Record<Plain>) {
    for_each_field(value, [&](auto& member) { for_each_leaf(member, visit); });
  } else {
    visit(value);
  }
}

/// What `for_each_leaf_pair` does with vectors of unequal length.
enum class Lengths { must_match, resize_first };

/// Visits the leaves of two values of one shape side by side.
template <Lengths lengths = Lengths::must_match, class A, class B, class F>
void for_each_leaf_pair(A& a, const B& b, F&& visit) {
  using Plain = std::remove_const_t<A>;
  if constexpr (List<Plain>) {
    if constexpr (lengths == Lengths::resize_first && Vector<Plain>) a.resize(std::size(b));
    if (std::size(a) != std::size(b)) throw_unequal_lengths(std::size(a), std::size(b));
    for (std::size_t i = 0; i < std::size(b); ++i) for_each_leaf_pair<lengths>(a[i], b[i], visit);
  } else if constexpr (Optional<Plain>) {
    if (a.has_value() != b.has_value()) throw_unequal_lengths(a.has_value(), b.has_value());
    if (a) for_each_leaf_pair<lengths>(*a, *b, visit);
  } else if constexpr (Record<Plain>) {
    for_each_field(a, b, [&](auto& left, const auto& right) { for_each_leaf_pair<lengths>(left, right, visit); });
  } else {
    visit(a, b);
  }
}

} // namespace shardgrad::detail
