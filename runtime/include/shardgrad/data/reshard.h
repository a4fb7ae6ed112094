#pragma once

#include <shardgrad/data/containers.h>
#include <shardgrad/exec/collective_call.h>
#include <shardgrad/exec/route.h>
#include <shardgrad/support/codec.h>

namespace shardgrad {
namespace detail {

/// Throws std::invalid_argument unless the sizes are equal.
void require_same_size(std::size_t a, std::size_t b);
/// Throws std::logic_error unless both are usable here, and over the same ranks.
void require_same_ranks(const Layout& a, const Layout& b);
[[noreturn]] void throw_not_sendable();

/// Takes element i under `from` to element i + shift, around the ends, under `to`. The shift is less than the size.
Route route_between(const Layout& from, const Layout& to, std::ptrdiff_t shift = 0);

/// What already lies in its place is not copied.
void move_bytes(const Route& route, const void* source, void* target, std::size_t element_size);
/// `write` encodes a run of the elements that this rank has, and `read` decodes a run of those that it gets.
void move_encoded(const Route& route, EncodeElements write, DecodeElements read);

/// Collective: moves elements of `width` T each.
template <class T> void move_elements(const Route& route, const T* source, T* target, std::size_t width) {
  if constexpr (Bitwise<T>) move_bytes(route, source, target, width * sizeof(T));
  else if constexpr (Sendable<T>)
    move_encoded(
        route,
        [&](std::size_t first, std::size_t count, Bytes& out) {
          encode_each(out, source + first * width, count * width);
        },
        [&](std::size_t first, std::size_t count, Reader& in) {
          decode_each(in, target + first * width, count * width);
        });
  else throw_not_sendable(); // Not a static_assert: every operation instantiates this, and few need to move anything.
}

/// From one layout to another of the same size.
template <class T>
void move_elements(const Layout& from, const Layout& to, const T* source, T* target, std::size_t width) {
  move_elements(route_between(from, to), source, target, width);
}

} // namespace detail

/// The same elements on another layout. If the layouts are equal, nothing is copied or sent.
template <detail::Container Xs> Xs reshard(const Xs& xs, const Layout& layout) {
  const std::size_t width = detail::width_of(xs);
  if (xs.layout() == layout)
    return detail::container_over<Xs>({layout, detail::Access::storage(xs).owner}, detail::Access::place(xs), width);
  detail::CollectiveCall call("reshard");
  call.compare_sequence(xs).compare("layout", layout);
  detail::require_same_size(xs.size(), layout.size());
  auto moved = detail::fresh_container<Xs>(layout, width);
  detail::move_elements(xs.layout(), layout, detail::Access::data(xs), detail::unshared_data(moved), width);
  return moved;
}

} // namespace shardgrad
