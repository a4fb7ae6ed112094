#include "transport/collectives.h"
#include "exec/session.h"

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
  if (peer_count() > 1) broadcast_from(session().comm(), bytes, root);
}

void concatenate_all(Bytes& bytes) {
  if (peer_count() > 1) all_concatenate(session().comm(), bytes);
}

void exchange_all(std::vector<Bytes>& parcels) {
  if (peer_count() > 1) all_to_all(session().comm(), parcels);
}

void all_reduce(std::span<double> sums) {
  if (peer_count() == 1) return;
  all_sum(session().comm(), sums);
}

} // namespace shardgrad::detail
