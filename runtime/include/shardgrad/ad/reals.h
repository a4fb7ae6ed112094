// The reals that have derivatives within parameters, results and what crosses ranks.
#pragma once

#include <shardgrad/ad/memory.h>
#include <shardgrad/data/containers.h>
#include <shardgrad/data/sharded_views.h>
#include <shardgrad/ops/markers.h>
#include <shardgrad/support/traversal.h>

#include <algorithm>

namespace shardgrad::detail {

/// Ties the members with and without derivatives. Generated code specialises it for the user's structs, and may add
/// `with_maps`: the data members that have derivatives when they are in a parameter.
template <class T> struct Members {};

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

template <class T> constexpr bool holds_reals() {
  if constexpr (TraitsOf<T>::is_numeric) return holds_reals<ItemOf<T>>();
  else return std::is_floating_point_v<T> || HasMembers<T>;
}

template <class T>
concept ArrayOfReals = TraitsOf<T>::is_numeric && std::is_floating_point_v<ItemOf<T>>;

/// As `for_each_part`, but only for the parts that may have derivatives, which include this rank's shards.
template <class F, class T, class... Others>
void for_each_active_part([[maybe_unused]] F&& visit, [[maybe_unused]] T& x, [[maybe_unused]] const Others&... others) {
  using Plain = std::remove_const_t<T>;
  if constexpr (HasMembers<Plain>)
    for_each_tied(visit, Members<Plain>::differentiable(x), Members<Others>::differentiable(others)...);
  else if constexpr (TraitsOf<T>::is_numeric && holds_reals<Plain>()) for_each_item(visit, x, others...);
}

/// Calls `visit(reals, count, shadows)` for each run of reals in `x`, in order. `shadow` has the layout of `x`, but
/// may hold only its reals and pointers. Where it has no such place, `shadows` is null. To read either, `fetch` it.
/// A wide shadow has its offsets multiplied by `width`.
template <class T, class F>
void for_each_run(const T& x, [[maybe_unused]] void* shadow, [[maybe_unused]] F& visit,
                  [[maybe_unused]] std::size_t width = 1) {
  if constexpr (std::is_floating_point_v<T>) {
    visit(&x, std::size_t{1}, as<T>(shadow));
  } else if constexpr (Container<T> && ArrayOfReals<T>) {
    if (const std::size_t count = TraitsOf<T>::extent(x)) visit(Access::place(x), count, load_if<ItemOf<T>*>(shadow));
  } else if constexpr (holds_reals<T>()) {
    using Traits = TraitsOf<T>;
    const void* origin = std::addressof(x);
    if constexpr (Traits::is_numeric)
      if (Traits::extent(x) == 0) return;
    const auto shadow_of = [&](const void* part) {
      return displace(shadow, bytes_between(origin, part) * static_cast<std::ptrdiff_t>(width));
    };
    if constexpr (requires { Traits::pointer_to_items(x); }) shadow = shadow_of(Traits::pointer_to_items(x));
    if constexpr (Traits::is_indirect) origin = origin_of(x), shadow = load_if<void*>(shadow);
    if constexpr (ArrayOfReals<T>)
      for_each_span(
          [&](const ItemOf<T>* reals, std::size_t count) { visit(reals, count, as<ItemOf<T>>(shadow_of(reals))); }, x);
    else
      for_each_active_part([&](const auto& part) { for_each_run(part, shadow_of(std::addressof(part)), visit, width); },
                           x);
  }
}

/// Calls `visit(real, shadow)` for each real of `x` and of an object with its shape. Both may be changed.
template <class T, class F> void for_each_real(const T& x, void* shadow, F visit) {
  auto each = [&]<class Real>(const Real* reals, std::size_t count, Real* shadows) {
    fetch(reals);
    for (std::size_t i = 0; i < count; ++i) visit(const_cast<Real&>(reals[i]), shadows[i]);
  };
  for_each_run(x, shadow, each);
}

/// Adds the reals of `term` to those of something of its shape, which may be a bare shadow.
template <class T> void add_cotangent(T* shadow, const T& term) {
  if constexpr (std::is_floating_point_v<T>) *shadow += term;
  else for_each_real(term, shadow, [](auto real, auto& total) { total += real; });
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
  if constexpr (std::is_trivially_copyable_v<ItemOf<Xs>> || FixedMatrix<ItemOf<Xs>>)
    return TraitsOf<Xs>::extent(xs) == 0 || load<void*>(shadow);
  bool is_whole = true;
  auto check = [&](const auto*, std::size_t, auto* place) { is_whole &= place != nullptr; };
  for_each_run(xs, shadow, check);
  return is_whole;
}

template <class T> void clear_value(T& x) {
  if constexpr (Components<T>) x = zero_components<T>();
  else if constexpr (FixedArray<T>)
    for (auto& item : x) clear_value(item);
  else if constexpr (FixedMatrix<T>) dense_part(x).setZero();
  else if constexpr (std::is_default_constructible_v<T>) x = T();
}

/// Gives `d` as many parts as `x` has, and clears its data members. It reuses the storage of a vector.
template <class D, class X> void shape_outermost([[maybe_unused]] D& d, [[maybe_unused]] const X& x) {
  // With room to spare, no allocator can put the next shadow right behind this one. Those that touch cost more.
  if constexpr (Vector<D>)
    if (d.capacity() < x.size()) d.reserve(x.size() + 1);
  if constexpr (HasMembers<X>) for_each_tied([](auto& member) { clear_value(member); }, Members<D>::data(d));
  else if constexpr (Container<X>) clear_margins(Access::storage(d = fresh_container<D>(x.layout(), width_of(x))));
  else if constexpr (SparseMatrix<X>) TraitsOf<X>::lay_out_like(d, x);
  else if constexpr (Refillable<D>) TraitsOf<D>::refill(d, shape_of(x), [](void*, std::size_t) {});
}

/// Gives `d` the shape of `x`, with every real zero and all else zero or empty.
template <class D, class X> void shape_like(D& d, const X& x) {
  if constexpr (!holds_reals<X>() || std::is_floating_point_v<X>) {
    clear_value(d);
  } else if constexpr (ShardedViews<D>) {
    Owned<D> plain;
    shape_like(plain, x);
    d = Owning<D>::view(plain);
  } else if constexpr (ArrayOfReals<X>) {
    shape_outermost(d, x);
    for_each_span([](const auto* reals, std::size_t count) { std::fill_n(as<ItemOf<X>>(reals), count, 0); }, d);
  } else {
    shape_outermost(d, x);
    // The cast is for the elements of a fresh container.
    for_each_active_part([]<class To>(const To& to, const auto& from) { shape_like(const_cast<To&>(to), from); }, d, x);
  }
}

template <class R> const R& value_of(const R& result) { return result; }
template <class Value, class Aux> const Value& value_of(const WithAux<Value, Aux>& result) { return result.value; }

} // namespace shardgrad::detail
