#pragma once

#include <shardgrad/data/containers.h>
#include <shardgrad/exec/collective_call.h>
#include <shardgrad/support/codec.h>

#include <cstddef>

namespace shardgrad {
namespace detail {

/// Throws std::invalid_argument unless the sizes are equal.
void require_same_size(std::size_t a, std::size_t b);
[[noreturn]] void throw_not_sendable();

void move_bytes(const Layout& from, const Layout& to, const void* source, void* target, std::size_t element_size);
/// `write` encodes a run of this rank's elements under `from`, and `read` decodes a run of them under `to`.
void move_encoded(const Layout& from, const Layout& to, EncodeElements write, DecodeElements read);

/// Collective: moves elements of `width` T each from one layout to another of the same size.
template <class T>
void move_elements(const Layout& from, const Layout& to, const T* source, T* target, std::size_t width) {
  if constexpr (Bitwise<T>) move_bytes(from, to, source, target, width * sizeof(T));
  else if constexpr (Sendable<T>)
    move_encoded(
        from, to,
        [&](std::size_t first, std::size_t count, Bytes& out) {
          encode_each(out, source + first * width, count * width);
        },
        [&](std::size_t first, std::size_t count, Reader& in) {
          decode_each(in, target + first * width, count * width);
        });
  else throw_not_sendable(); // Not a static_assert: every operation instantiates this, and few need to move anything.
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
