#include "exec/route.h"
#include "exec/session.h"

#include <shardgrad/data/roll.h>
#include <shardgrad/exec/stage.h>

#include <algorithm>

namespace shardgrad::detail {

std::ptrdiff_t shortest_shift(std::ptrdiff_t shift, std::size_t size) {
  if (size == 0) return 0;
  const auto n = static_cast<std::ptrdiff_t>(size), forward = (shift % n + n) % n;
  return forward <= n / 2 ? forward : forward - n;
}

Storage shift_into_margins(const Storage& storage, std::ptrdiff_t shift, std::size_t element_size, Edges edges) {
  std::byte* const first = writable<std::byte>(storage) - shift * static_cast<std::ptrdiff_t>(element_size);
  Storage view{storage.layout, {std::make_shared<std::shared_ptr<const void>>(storage.owner), first}};
  const Route route = route_between(storage.layout, storage.layout, shift);
  if (route.is_collective && session().comm().is_settled()) session().late_edges() = {storage.layout, 0};
  Communicator* const comm = begin_move(route, fetch(storage.owner.get()), first, element_size);
  if (comm == nullptr) return view;
  if (edges == Edges::arrive_now || !comm->calls().are_in_step()) return comm->settle(), view;
  LateEdges& late = session().late_edges();
  late.depth = late.layout == storage.layout ? std::max(late.depth, magnitude_of(shift)) : late.layout.size();
  comm->keep_until_settled(storage.owner);
  return view;
}

void await_edges() {
  if (ranks_are_in_step()) session().comm().settle();
}

} // namespace shardgrad::detail
