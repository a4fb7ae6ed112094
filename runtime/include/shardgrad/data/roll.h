// A short shift copies nothing but the edges: they go into the margins of the array, and the result starts that much
// earlier or later in the same memory. A margin always mirrors the same elements, so the views of one array agree.
#pragma once

#include <shardgrad/data/reshard.h>

namespace shardgrad {
namespace detail {

/// Generated code may leave the edges to the next stage, which waits for them after it has run the interior.
enum class Edges : bool { arrive_now, arrive_later };

inline std::size_t magnitude_of(std::ptrdiff_t shift) { return static_cast<std::size_t>(shift < 0 ? -shift : shift); }
/// The one nearest to zero that rolls `size` elements as `shift` does.
std::ptrdiff_t shortest_shift(std::ptrdiff_t shift, std::size_t size);
/// Collective. The storage that it returns points to the first of the shifted elements.
Storage shift_into_margins(const Storage& storage, std::ptrdiff_t shift, std::size_t element_size, Edges edges);

/// Completes the containers whose edges were left for later.
void await_edges();

/// Ranks may differ in this, and send the same messages either way.
template <Container Xs> bool fits_in_margins(const Xs& xs, std::ptrdiff_t shift) {
  const std::size_t element_size = width_of(xs) * sizeof(ItemOf<Xs>);
  return Bitwise<ItemOf<Xs>> && element_size > 0 &&
         magnitude_of(shift) <= margin_of(Access::storage(xs)) / element_size;
}

/// Checks the call, and leaves it to `move(shortest_shift)` unless that is zero.
template <Container Xs, class Move> Xs rolled_by(const Xs& xs, std::ptrdiff_t shift, Move move) {
  CollectiveCall call("roll");
  call.compare_sequence(xs).compare("k", shift);
  require_usable(xs.layout());
  shift = shortest_shift(shift, xs.size());
  if (shift == 0) return call.confirm(), xs;
  return move(shift);
}

template <Container Xs> Xs shifted_on_host(const Xs& xs, std::ptrdiff_t shift, Edges edges) {
  using T = ItemOf<Xs>;
  const std::size_t width = width_of(xs);
  if (fits_in_margins(xs, shift)) {
    const Storage view = shift_into_margins(Access::storage(xs), shift, width * sizeof(T), edges);
    return container_over<Xs>(view, writable<T>(view), width);
  }
  auto moved = fresh_container<Xs>(xs.layout(), width);
  await_edges();
  move_elements(route_between(xs.layout(), xs.layout(), shift), Access::data(xs), unshared_data(moved), width);
  return moved;
}

template <Container Xs> Xs rolled(const Xs& xs, std::ptrdiff_t shift, Edges edges) {
  return rolled_by(xs, shift, [&](std::ptrdiff_t shortest) { return shifted_on_host(xs, shortest, edges); });
}

} // namespace detail

/// Element i is element (i - shift) mod size of `xs`, on the same layout.
template <detail::Container Xs> Xs roll(const Xs& xs, std::ptrdiff_t shift) {
  return detail::rolled(xs, shift, detail::Edges::arrive_now);
}

} // namespace shardgrad
