// The one traversal of users' values. Like std::visit, each function takes the visitor first. Any further values
// must have the shape of the first, and the visitor gets their parts side by side with its own.
#pragma once

#include <shardgrad/support/collections.h>

namespace shardgrad::detail {

/// Throws std::invalid_argument.
[[noreturn]] void throw_unequal_lengths(std::size_t a, std::size_t b);
[[noreturn]] void throw_unequal_matrices();

template <class A, class B> bool have_same_shape(const A& a, const B& b) {
  if constexpr (requires { TraitsOf<A>::shape(a), TraitsOf<B>::shape(b); }) {
    static_assert(TraitsOf<A>::is_row_major == TraitsOf<B>::is_row_major && SparseMatrix<A> == SparseMatrix<B>,
                  "shardgrad: a matrix can only be paired with one that is stored in the same way");
    return shape_of(a) == shape_of(b);
  } else {
    return TraitsOf<A>::extent(a) == TraitsOf<B>::extent(b);
  }
}

/// Over tuples of references, such as `fields` gives.
template <std::size_t I = 0, class F, class Tie, class... Others>
void for_each_tied([[maybe_unused]] F&& visit, [[maybe_unused]] const Tie& tie,
                   [[maybe_unused]] const Others&... others) {
  if constexpr (I < std::tuple_size_v<Tie>) {
    visit(std::get<I>(tie), std::get<I>(others)...);
    for_each_tied<I + 1>(visit, tie, others...);
  }
}

template <class F, class T, class... Others> void for_each_item(F&& visit, T& x, const Others&... others) {
  static_assert(((TraitsOf<T>::is_sharded == TraitsOf<Others>::is_sharded) && ...),
                "shardgrad: a sharded value can only be paired with another");
  if constexpr (requires { TraitsOf<T>::first(x); }) {
    const std::size_t count = TraitsOf<T>::extent(x);
    for (const std::size_t other : {count, std::size_t{TraitsOf<Others>::extent(others)}...})
      if (other != count) throw_unequal_lengths(count, other);
    if (!(have_same_shape(x, others) && ...)) throw_unequal_matrices();
    [&](auto... item) {
      for (std::size_t i = 0; i < count; ++i, (++item, ...)) visit(*item...);
    }(TraitsOf<T>::first(x), TraitsOf<Others>::first(others)...);
  } else {
    TraitsOf<T>::each(x, visit, others...);
  }
}

/// Calls `visit(first, count)` for consecutive items, as few times as it can. `refill` is its inverse.
template <class F, class T> void for_each_span(F&& visit, const T& x) {
  if constexpr (Contiguous<T>) visit(TraitsOf<T>::first(x), TraitsOf<T>::extent(x));
  else if constexpr (InRuns<T>)
    for (std::size_t k = 0, runs = TraitsOf<T>::runs(x); k < runs; ++k) {
      const std::span<const ItemOf<T>> run = TraitsOf<T>::run(x, k);
      if (!run.empty()) visit(run.data(), run.size());
    }
  else for_each_item([&](const auto& item) { visit(std::addressof(item), 1); }, x);
}

/// What arithmetic on a replicated value goes into.
template <class T>
concept Composite = (TraitsOf<T>::is_numeric && !TraitsOf<T>::is_sharded) || Record<std::remove_cv_t<T>>;

/// Parts of a value that arithmetic leaves alone: enums, strings and packed flags.
template <class T>
concept Label = std::is_enum_v<T> || std::is_same_v<T, std::vector<bool>> || requires { typename T::traits_type; };

template <class F, Composite T, class... Others> void for_each_part(F&& visit, T& x, const Others&... others) {
  if constexpr (TraitsOf<T>::is_numeric) for_each_item(visit, x, others...);
  else for_each_tied(visit, fields(x), fields(others)...);
}

/// Visits each part, at any depth, that is not composite.
template <class F, class T, class... Others> void for_each_leaf(F&& visit, T& x, const Others&... others) {
  if constexpr (Composite<T>) for_each_part([&](auto&&... parts) { for_each_leaf(visit, parts...); }, x, others...);
  else visit(x, others...);
}

} // namespace shardgrad::detail
