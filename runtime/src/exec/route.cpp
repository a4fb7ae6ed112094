#include "exec/route.h"

#include "exec/session.h"
#include "transport/collectives.h"

#include <algorithm>

namespace shardgrad::detail {

namespace {

Communicator* begin_route(const Route& route, Collective collective, std::size_t element_size = 0) {
  if (!route.is_collective) return nullptr;
  Communicator& comm = session().comm();
  if (comm.calls().are_in_step() && !route.meets) comm.begin(collective, route.shape + element_size);
  else meet(comm, Collective::move, route.shape + element_size);
  return &comm;
}

} // namespace

Communicator* begin_move(const Route& route, const void* source, void* target, std::size_t element_size) {
  Communicator* const comm = begin_route(route, Collective::shift, element_size);
  const auto part = [&]<class Byte>(Byte* elements, const Transfer& run) {
    return std::span(elements + run.first * element_size, run.count * element_size);
  };
  const auto* const old_part = static_cast<const std::byte*>(source);
  for (const Transfer& run : route.leaving)
    if (run.peer != route.self) comm->begin_send(run.peer, part(old_part, run));
  auto staying = route.leaving.begin();
  for (const Transfer& run : route.arriving) {
    const std::span bytes = part(static_cast<std::byte*>(target), run);
    if (run.peer != route.self) {
      comm->expect(run.peer, bytes);
      continue;
    }
    staying = std::ranges::find(staying, route.leaving.end(), route.self, &Transfer::peer);
    if (const std::span kept = part(old_part, *staying++); kept.data() != bytes.data())
      std::ranges::copy(kept, bytes.begin());
  }
  return comm;
}

void exchange(const Route& route, EncodeElements write, DecodeElements read, KeepTransfer keep) {
  Communicator* const comm = begin_route(route, Collective::runs);
  std::vector<Bytes> parcels;
  for (const Transfer& each : route.leaving) {
    if (each.peer == route.self) continue;
    write(each.first, each.count, parcels.emplace_back());
    comm->begin_send(each.peer, parcels.back().view());
  }
  Bytes arrived;
  auto staying = route.leaving.begin();
  for (const Transfer& each : route.arriving) {
    if (each.peer == route.self) {
      staying = std::ranges::find(staying, route.leaving.end(), route.self, &Transfer::peer);
      keep(*staying++, each);
    } else {
      comm->receive(each.peer, arrived);
      Reader in(arrived.view());
      read(each.first, each.count, in);
    }
  }
  if (comm) comm->finish_sends();
}

} // namespace shardgrad::detail
