// Treats parameters and gradients as vectors of their floating-point numbers, in the order they are declared.
// On sharded parts these functions are collective, and only `flatten` gathers.
#pragma once

#include <shardgrad/data/gather.h>
#include <shardgrad/ops/sum.h>
#include <shardgrad/support/traversal.h>

#include <span>
#include <type_traits>
#include <vector>

namespace shardgrad {
namespace detail {

template <class Leaf> constexpr void require_vector_leaf() {
  static_assert(std::is_arithmetic_v<Leaf> || Label<Leaf> || Container<Leaf>,
                "shardgrad: only numbers, containers and plain structs of them can be treated as vectors");
}

template <class T> bool has_shards([[maybe_unused]] const T& x) {
  bool found = Container<T>;
  if constexpr (Composite<T> && (is_span<T> || !std::is_trivially_copyable_v<T>))
    if constexpr (!requires { requires TraitsOf<T>::is_numeric && std::is_trivially_copyable_v<ItemOf<T>>; })
      for_each_part([&](const auto& part) { found = found || has_shards(part); }, x);
  return found;
}

/// Replaces an immutable container with a copy whose local values `change` has edited.
template <class Xs, class F> void edit_local(Xs& xs, F change) {
  Xs copy = with_own_elements(xs);
  std::span values(unshared_data(copy), copy.local().size());
  change(values);
  xs = std::move(copy);
}

template <class T> void append_numbers(std::vector<double>& numbers, const T& x) {
  const auto append = [&]<class Leaf>([[maybe_unused]] const Leaf& leaf) {
    require_vector_leaf<Leaf>();
    if constexpr (std::is_floating_point_v<Leaf>) numbers.push_back(static_cast<double>(leaf));
    else if constexpr (Container<Leaf>) append_numbers(numbers, gather(leaf));
  };
  for_each_leaf(append, x);
}

/// Collective: the layout of a container's floating-point numbers.
template <class Xs> Layout numbers_layout(const Xs& xs) {
  std::size_t count = 0;
  const auto mine = xs.local();
  for_each_leaf([&]<class Leaf>(const Leaf&) { count += std::is_floating_point_v<Leaf>; }, mine);
  return layout_from_local_size(count);
}

template <class T> std::size_t count_numbers(const T& x) {
  std::size_t count = 0;
  const auto visit = [&]<class Leaf>([[maybe_unused]] const Leaf& leaf) {
    require_vector_leaf<Leaf>();
    if constexpr (Container<Leaf>) count += numbers_layout(leaf).size();
    else count += std::is_floating_point_v<Leaf>;
  };
  for_each_leaf(visit, x);
  return count;
}

template <class T> void assign_numbers(const double* next, T& x) {
  const auto visit = [&]<class Leaf>([[maybe_unused]] Leaf& leaf) {
    if constexpr (std::is_floating_point_v<Leaf>) {
      leaf = static_cast<Leaf>(*next++);
    } else if constexpr (Container<Leaf>) {
      const Layout numbers = numbers_layout(leaf);
      edit_local(leaf, [&](auto& values) { assign_numbers(next + numbers.offset(), values); });
      next += numbers.size();
    }
  };
  for_each_leaf(visit, x);
}

/// Not by `for_each_leaf`, which would follow a copied span to the original's numbers.
template <class T> void clear_numbers([[maybe_unused]] T& x) {
  static_assert(!View<T>, "shardgrad: zeros_like cannot copy a span inside another value; use a std::vector there");
  if constexpr (std::is_arithmetic_v<T>) x = T{};
  else if constexpr (Container<T>)
    edit_local(x, [](auto& values) { for_each_item([](auto& item) { clear_numbers(item); }, values); });
  else if constexpr (Composite<T>) for_each_part([](auto& part) { clear_numbers(part); }, x);
  else require_vector_leaf<T>();
}

} // namespace detail

template <class T> std::vector<double> flatten(const T& x) {
  detail::CollectiveCall call("flatten", detail::has_shards(x));
  call.compare("x", x);
  std::vector<double> numbers;
  detail::append_numbers(numbers, x);
  return numbers;
}

/// The inverse of `flatten`, into a value that already has the right shape. Throws if the count differs.
template <class T> void unflatten(std::span<const double> numbers, T& x) {
  detail::CollectiveCall call("unflatten", detail::has_shards(x));
  call.compare("the span of numbers", numbers);
  const std::size_t count = detail::count_numbers(x);
  if (count != numbers.size()) detail::throw_unequal_lengths(numbers.size(), count);
  detail::assign_numbers(numbers.data(), x);
}

/// The same shape with every number zero, integers too. A span's is a vector, and a Map's or a Ref's a plain matrix.
template <class T> auto zeros_like(const T& x) {
  if constexpr (detail::View<T>) {
    return zeros_like(detail::owned_copy(x));
  } else {
    T zeros = x;
    detail::clear_numbers(zeros);
    return zeros;
  }
}

/// y += a * x
template <class X, class Y> void axpy(double a, const X& x, Y& y) {
  detail::CollectiveCall call("axpy", detail::has_shards(y));
  call.compare("a", a).compare("x", x).compare("y", y);
  const auto add = [&]<class Leaf>([[maybe_unused]] Leaf& target, [[maybe_unused]] const auto& source) {
    detail::require_vector_leaf<Leaf>();
    if constexpr (std::is_floating_point_v<Leaf>) {
      target = static_cast<Leaf>(target + a * source);
    } else if constexpr (detail::Container<Leaf>) {
      if (detail::width_of(source) != detail::width_of(target))
        detail::throw_unequal_lengths(detail::width_of(source), detail::width_of(target));
      const auto beside = reshard(source, target.layout());
      const std::size_t width = detail::width_of(target);
      detail::edit_local(target, [&](auto& values) {
        // As a stage, so that ragged elements of unequal length throw on every rank.
        detail::run_chunks(beside.layout(), {}, [&](const detail::Chunk& chunk, double*) {
          for (std::size_t i = chunk.begin * width; i < chunk.end * width; ++i) axpy(a, beside.local()[i], values[i]);
        });
      });
    }
  };
  detail::for_each_leaf(add, y, x);
}

/// An integer counts only where it meets a floating-point number.
template <class X, class Y> double dot(const X& x, const Y& y) {
  detail::CollectiveCall call("dot", detail::has_shards(x));
  call.compare("x", x).compare("y", y);
  double total = 0;
  const auto add = [&]<class Leaf, class Right>([[maybe_unused]] const Leaf& left,
                                                [[maybe_unused]] const Right& right) {
    detail::require_vector_leaf<Leaf>();
    if constexpr (std::is_arithmetic_v<Leaf> && (std::is_floating_point_v<Leaf> || std::is_floating_point_v<Right>))
      total += static_cast<double>(left) * static_cast<double>(right);
    else if constexpr (detail::Container<Leaf>)
      total += map_reduce(zip(left, right), [](const auto& p, const auto& q) { return shardgrad::dot(p, q); });
  };
  detail::for_each_leaf(add, x, y);
  return total;
}

} // namespace shardgrad
