// The reals within a differentiable parameter. It may hold more than other values do: maps, and classes.
#pragma once

#include <shardgrad/ad/reals.h>
#include <shardgrad/ad/results.h>
#include <shardgrad/data/reshard.h>
#include <shardgrad/exec/fingerprint.h>

#include <algorithm>
#include <typeinfo>

namespace shardgrad::detail {

[[noreturn]] void throw_invalid_call(const char* message);
[[noreturn]] void throw_out_of_range(const char* message);
[[noreturn]] void throw_out_of_range(const char* message, std::int64_t index, std::uint64_t size);
[[noreturn]] void throw_other_shape();
[[noreturn]] void throw_changed_argument(const char* name);

/// Its data may be needed to make sense of its reals, so its gradient starts as a copy.
template <class T>
concept Class = Members<T>::is_class;

template <class T> constexpr bool has_gradient() {
  if constexpr (holds_reals<T>()) return true;
  else if constexpr (Map<T>) return has_gradient<typename T::mapped_type>();
  else if constexpr (TraitsOf<T>::is_numeric) return has_gradient<ItemOf<T>>();
  else return false;
}

/// A standard map, and not a struct that derives from one.
template <class T>
concept MapOfReals = Map<T> && !HasMembers<T> && has_gradient<T>();

/// A map's entries, in an order that depends only on its keys, so that all ranks share it.
template <class M> auto entries_in_order(const M& map) {
  std::vector<typename M::const_iterator> entries;
  entries.reserve(map.size());
  if constexpr (Unordered<M>) {
    std::vector<std::pair<std::pair<std::uint64_t, std::size_t>, typename M::const_iterator>> ranked;
    for (auto entry = map.begin(); entry != map.end(); ++entry)
      ranked.push_back({{fingerprint_of(entry->first), map.hash_function()(entry->first)}, entry});
    std::stable_sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
    for (const auto& each : ranked) entries.push_back(each.second);
  } else {
    for (auto entry = map.begin(); entry != map.end(); ++entry) entries.push_back(entry);
  }
  return entries;
}

/// Pairs the values of two maps by key. Those of one key pair in order.
template <class F, class M> void for_each_value(F& visit, const M& x, const M& other) {
  if (x.size() != other.size()) throw_other_shape();
  auto last = x.end();
  auto partners = std::pair(other.end(), other.end());
  for (const auto entry : entries_in_order(x)) {
    if (const auto first = x.equal_range(entry->first).first; std::exchange(last, first) != first)
      partners = other.equal_range(entry->first);
    if (partners.first == partners.second) throw_other_shape();
    visit(entry->second, partners.first++->second);
  }
}
template <class F, class M> void for_each_value(F& visit, const M& x) {
  for (const auto& entry : x) visit(entry.second);
}

/// As `for_each_active_part`, and also for the values of maps. The parts are const.
template <class F, class T, class... Other>
void for_each_parameter_part([[maybe_unused]] F&& visit, [[maybe_unused]] const T& x,
                             [[maybe_unused]] const Other&... other) {
  if constexpr (MapOfReals<T>) for_each_value(visit, x, other...);
  else if constexpr (HasMembers<T>) for_each_active_part(visit, x, other...);
  else if constexpr (TraitsOf<T>::is_numeric && has_gradient<T>()) for_each_item(visit, x, other...);
  if constexpr (requires { Members<T>::with_maps(x); })
    for_each_tied(visit, Members<T>::with_maps(x), Members<T>::with_maps(other)...);
}

/// For the parts of an object that the runtime made itself.
template <class T> T& writable(const T& part) { return const_cast<T&>(part); }

/// A copy of a base class would lack the reals of the rest of the object.
template <class T> void require_whole_object([[maybe_unused]] const T& x) {
  if constexpr (std::is_polymorphic_v<T> && !std::is_final_v<T>) {
#ifdef __cpp_rtti
    if (typeid(x) != typeid(T))
      throw_invalid_call("a differentiable argument is of a class derived from its parameter's, so the gradient has "
                         "no place for its reals; give that class an entry point of its own");
#else
    static_assert(std::is_final_v<T>, "shardgrad: without RTTI, a differentiable polymorphic class must be final");
#endif
  }
}

/// Unlike assignment, this needs only a copy constructor. It gives a map the very tree or buckets of the original.
template <class T> void replace(T& object, T replacement) noexcept {
  std::destroy_at(std::addressof(object));
  ::new (address_of(object)) T(std::move(replacement));
}

/// A copy shares its shards with the original, and has closed the gaps in its sparse matrices.
template <class T> void clear_reals_of_copy(T& copy, const T& original) {
  if constexpr (std::is_floating_point_v<T> || ((Container<T> || SparseMatrix<T>) && holds_reals<T>()))
    shape_like(copy, original);
  else
    for_each_parameter_part([](const auto& part, const auto& from) { clear_reals_of_copy(writable(part), from); }, copy,
                            original);
}

/// As `shape_like`. Generated code then walks `d` in step with `x`, at the same offsets and through the same pointers.
template <class D, class X> void shape_gradient(D& d, const X& x) {
  if constexpr (!has_gradient<X>() || std::is_floating_point_v<X> || Container<X> || ArrayOfReals<X>) {
    shape_like(d, x);
  } else if constexpr (Class<X>) {
    require_whole_object(x);
    detail::replace(d, X(x));
    clear_reals_of_copy(d, x);
  } else {
    if constexpr (MapOfReals<X>) detail::replace(d, x);
    else if constexpr (requires { requires Refillable<D> && !std::is_default_constructible_v<ItemOf<D>>; }) {
      if (TraitsOf<D>::extent(d) != TraitsOf<X>::extent(x))
        if constexpr (!FixedArray<D>) detail::replace(d, owned_copy(x));
    } else shape_outermost(d, x);
    for_each_parameter_part([](const auto& to, const auto& from) { shape_gradient(writable(to), from); }, d, x);
  }
}

/// Gives `to` the reals of `from`, which must have its shape. Shards may lie elsewhere.
template <class To, class From> void copy_reals(To& to, const From& from) {
  if constexpr (std::is_floating_point_v<To>) {
    to = from;
  } else if constexpr (has_gradient<To>()) {
    const auto copy_parts = [&](const From& aligned) {
      if constexpr (TraitsOf<To>::is_numeric)
        if (!have_same_shape(to, aligned)) throw_other_shape();
      for_each_parameter_part([](const auto& part, const auto& source) { copy_reals(writable(part), source); }, to,
                              aligned);
    };
    if constexpr (Container<To>) copy_parts(shardgrad::reshard(from, to.layout()));
    else copy_parts(from);
  }
}

/// A gradient for `x` that has its reals.
template <class X> Owned<X> owned_reals(const X& x) {
  if constexpr (Vector<X> && ArrayOfReals<X>) return x;
  Owned<X> owner = blank_gradient<Owned<X>>(x);
  shape_gradient(owner, x);
  copy_reals(owner, x);
  return owner;
}

/// Calls `visit(real)` for each real that has a derivative.
template <class F, class T> void for_each_gradient_real(const F& visit, T& d) {
  if constexpr (std::is_floating_point_v<T>) visit(d);
  else for_each_parameter_part([&](const auto& part) { for_each_gradient_real(visit, writable(part)); }, d);
}

/// Keys are data, but generated code cannot tell their reals from those of the values.
template <class F, class T> void for_each_key_real(const F& visit, const T& d) {
  if constexpr (MapOfReals<T>)
    for (const auto& entry : d) for_each_gradient_real(visit, writable(entry.first));
  if constexpr (!Container<T>) for_each_parameter_part([&](const auto& part) { for_each_key_real(visit, part); }, d);
}

} // namespace shardgrad::detail
