// Walks the reals that have derivatives within parameters, results and what crosses ranks.
#pragma once

#include <shardgrad/ad/memory.h>
#include <shardgrad/data/containers.h>
#include <shardgrad/ops/markers.h>
#include <shardgrad/support/fields.h>

namespace shardgrad::detail {

/// Ties the members with and without derivatives. Generated code specialises it for the user's structs.
template <class T> struct Members {};

template <class Base, class T> auto& base_of(T& object) {
  return static_cast<std::conditional_t<std::is_const_v<T>, const Base&, Base&>>(object);
}

template <class Value, class Aux> struct Members<WithAux<Value, Aux>> {
  static auto differentiable(auto& x) { return std::tie(x.value); }
  static auto data(auto& x) { return std::tie(x.aux); }
};

template <class T>
  requires Tuple<T> || Complex<T>
struct Members<T> {
  static auto differentiable(auto& x) { return fields(x); }
  static auto data(auto&) { return std::tuple<>(); }
};

template <class T>
concept HasMembers = requires(T& x) { Members<T>::differentiable(x); };

/// Its elements are elsewhere, and its first member points to them.
template <class T>
concept Indirect = Vector<T> || is_span<T> || Container<T>;

template <class T> constexpr bool holds_reals() {
  if constexpr (std::is_array_v<T>) return holds_reals<std::remove_all_extents_t<T>>();
  else if constexpr (Indirect<T> || is_std_array<T> || Optional<T>) return holds_reals<typename T::value_type>();
  else return std::is_floating_point_v<T> || HasMembers<T>;
}

template <class T> auto items_of(const T& x) {
  if constexpr (Container<T>) return x.local();
  else if constexpr (Optional<T>) return std::span(x ? std::addressof(*x) : nullptr, x ? 1U : 0U);
  else return std::span(std::data(x), std::size(x));
}

/// Calls `visit(reals, count, twin)` for each run of reals in `x`, in order. `twin` is the same place in an object of
/// the same layout, such as a shadow, or null if that has no such place.
template <class T, class F> void for_each_run(const T& x, void* twin, F& visit) {
  const auto twin_of = [&](const void* part) {
    return displace(twin, as<std::byte>(part) - as<std::byte>(std::addressof(x)));
  };
  if constexpr (!holds_reals<T>()) {
  } else if constexpr (std::is_floating_point_v<T>) {
    visit(&x, std::size_t{1}, as<T>(twin));
  } else if constexpr (HasMembers<T>) {
    std::apply([&](const auto&... members) { (for_each_run(members, twin_of(std::addressof(members)), visit), ...); },
               Members<T>::differentiable(x));
  } else if (const auto items = items_of(x); !items.empty()) {
    using Item = typename decltype(items)::value_type;
    void* const first = Indirect<T> ? load_if<void*>(twin) : twin_of(items.data());
    if constexpr (std::is_floating_point_v<Item>) visit(items.data(), items.size(), as<Item>(first));
    else
      for (std::size_t i = 0; i < items.size(); ++i)
        for_each_run(items[i], displace(first, static_cast<std::ptrdiff_t>(i * sizeof(Item))), visit);
  }
}

/// Calls `visit(real, twin)` for each real of `x` and of an object with its shape. Both may be changed.
template <class T, class F> void for_each_real(const T& x, void* twin, F visit) {
  auto each = [&]<class Real>(const Real* reals, std::size_t count, Real* twins) {
    for (std::size_t i = 0; i < count; ++i) visit(const_cast<Real&>(reals[i]), twins[i]);
  };
  for_each_run(x, twin, each);
}

template <class T> void assign_reals(T& x, std::span<const double> reals) {
  for_each_real(x, std::addressof(x),
                [next = reals.begin()]<class Real>(Real& real, Real&) mutable { real = static_cast<Real>(*next++); });
}

template <class T> std::size_t count_reals(const T& x) {
  std::size_t total = 0;
  auto add = [&](const auto*, std::size_t count, auto*) { total += count; };
  for_each_run(x, nullptr, add);
  return total;
}

/// Whether a container's shadow has a place for every real of it. That of data is null.
template <Container Xs> bool has_whole_shadow(const Xs& xs, void* shadow) {
  if (!shadow) return false;
  if constexpr (std::is_trivially_copyable_v<typename Xs::value_type>) return xs.local().empty() || load<void*>(shadow);
  bool is_whole = true;
  auto check = [&](const auto*, std::size_t, auto* place) { is_whole &= place != nullptr; };
  for_each_run(xs, shadow, check);
  return is_whole;
}

template <class T> void clear_value(T& x) {
  if constexpr (std::is_array_v<T>)
    for (auto& item : x) clear_value(item);
  else if constexpr (std::is_default_constructible_v<T>) x = T();
}

/// Gives `d` the shape of `x`, with every real zero and all else zero or empty. It reuses the storage of vectors.
template <class D, class X> void shape_like(D& d, const X& x) {
  if constexpr (!holds_reals<X>() || std::is_floating_point_v<X>) {
    clear_value(d);
  } else if constexpr (HasMembers<X>) {
    std::apply([](auto&... members) { (clear_value(members), ...); }, Members<X>::data(d));
    const auto to = Members<X>::differentiable(d);
    const auto from = Members<X>::differentiable(x);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (shape_like(std::get<I>(to), std::get<I>(from)), ...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(to)>>());
  } else {
    if constexpr (Container<X>) {
      const Storage storage = allocate<typename X::value_type>(x.layout(), width_of(x));
      d = rebuilt(x, storage, static_cast<const typename X::value_type*>(storage.owner.get()));
    } else if constexpr (Optional<X>) {
      d = x ? D(std::in_place) : D();
    } else if constexpr (Vector<D>) {
      // With room to spare, no allocator can put the next shadow right behind this one. Those that touch cost more.
      if (d.capacity() < x.size()) d.reserve(x.size() + 1);
      d.resize(x.size());
    }
    const auto to = items_of(d);
    const auto from = items_of(x);
    for (std::size_t i = 0; i < from.size(); ++i)
      shape_like(const_cast<typename decltype(to)::value_type&>(to[i]), from[i]);
  }
}

template <class T> struct Owning {
  using type = T;
};
template <class T, std::size_t N> struct Owning<std::span<T, N>> {
  using type = std::vector<std::remove_const_t<T>>;
};
/// The type of a gradient, and of a copy that owns its elements.
template <class T> using Owned = typename Owning<T>::type;

template <class T> Owned<T> owned_copy(const T& x) {
  if constexpr (is_span<T>) return Owned<T>(x.begin(), x.end());
  else return x;
}

} // namespace shardgrad::detail
