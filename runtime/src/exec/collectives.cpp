#include "transport/collectives.h"
#include "exec/session.h"
#include "support/exceptions.h"

#include <shardgrad/exec/collectives.h>

#include <stdexcept>
#include <string>

namespace shardgrad::detail {

int peer_count() { return in_body() ? 1 : session().comm().size(); }
int peer_index() { return in_body() ? 0 : session().comm().rank(); }

int checked_root(int root) {
  if (root < 0 || root >= ranks())
    throw_for_argument(std::out_of_range("shardgrad: root " + std::to_string(root) + " is not one of the " +
                                         std::to_string(ranks()) + " ranks"));
  return in_body() ? 0 : root;
}

void broadcast_bytes(Bytes& bytes, int root) {
  if (peer_count() == 1) return;
  Communicator& comm = session().comm();
  meet(comm, Collective::broadcast, static_cast<std::uint64_t>(root));
  // A binomial tree, over ranks counted from the root.
  const int place = (comm.rank() - root + comm.size()) % comm.size();
  int bit = 1;
  while (bit < comm.size() && (place & bit) == 0) bit *= 2;
  if (place != 0) comm.receive((place - bit + root) % comm.size(), bytes);
  for (bit /= 2; bit > 0; bit /= 2)
    if (place + bit < comm.size()) comm.begin_send((place + bit + root) % comm.size(), bytes.view());
  comm.finish_sends();
}

void concatenate_all(Bytes& bytes) {
  if (peer_count() > 1) all_concatenate(session().comm(), bytes);
}

void exchange_all(std::vector<Bytes>& parcels) {
  if (peer_count() == 1) return;
  Communicator& comm = session().comm();
  meet(comm, Collective::exchange);
  std::vector<Bytes> received(comm.size());
  received[comm.rank()].swap(parcels[comm.rank()]);
  for (int distance = 1; distance < comm.size(); ++distance) {
    const int to = (comm.rank() + distance) % comm.size();
    const int from = (comm.rank() + comm.size() - distance) % comm.size();
    comm.begin_send(to, parcels[to].view());
    comm.receive(from, received[from]);
    comm.finish_sends();
    parcels[to] = Bytes();
  }
  parcels = std::move(received);
}

void throw_if_any_failed(const std::exception_ptr& failure) {
  if (peer_count() == 1) return failure ? std::rethrow_exception(failure) : void();
  Bytes lowest;
  if (failure) encode_exception(lowest, failure);
  all_combine(session().comm(), lowest, [](Bytes& left, const Bytes& right) {
    if (left.empty()) left.append(right.data(), right.size());
  });
  if (!lowest.empty()) throw_decoded(Reader(lowest.view()));
}

void all_reduce(std::span<double> sums) {
  if (peer_count() > 1) all_sum(session().comm(), sums);
}

} // namespace shardgrad::detail
