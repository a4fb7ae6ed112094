#include "comm/collectives.h"
#include "exec/session.h"

#include <shardgrad/exec/collectives.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace shardgrad::detail {
namespace {

struct Arrival {
  int rank = 0;
  std::string call;
  std::size_t arguments_hash = 0;
};

/// The lowest rank's arrival, and then the lowest that differs from it, if one does.
using Arrivals = std::vector<Arrival>;

void merge_arrivals(Bytes& left, const Bytes& right) {
  auto arrivals = decoded<Arrivals>(left);
  for (const Arrival& other : decoded<Arrivals>(right))
    if (arrivals.size() == 1 && (other.call != arrivals[0].call || other.arguments_hash != arrivals[0].arguments_hash))
      arrivals.push_back(other);
  left.clear();
  encode(left, arrivals);
}

} // namespace

void check_same(const char* call, const void* bytes, std::size_t size) {
  if (!checking() || peer_count() == 1) return;
  const std::size_t hash = std::hash<std::string_view>()({static_cast<const char*>(bytes), size});
  Bytes message;
  encode(message, Arrivals{{rank(), call, hash}});
  all_combine(session().comm(), message, [](Bytes& left, const Bytes& right) { merge_arrivals(left, right); });

  const auto arrivals = decoded<Arrivals>(message);
  if (arrivals.size() == 1) return;
  const std::string first = std::to_string(arrivals[0].rank), second = std::to_string(arrivals[1].rank);
  if (arrivals[0].call == arrivals[1].call)
    throw std::logic_error("shardgrad: ranks " + first + " and " + second + " passed different arguments to " +
                           arrivals[0].call);
  throw std::logic_error("shardgrad: rank " + first + " reached " + arrivals[0].call + " while rank " + second +
                         " reached " + arrivals[1].call);
}

int peer_count() { return in_body() ? 1 : session().comm().size(); }
int peer_index() { return in_body() ? 0 : session().comm().rank(); }

int checked_root(int root) {
  if (root < 0 || root >= ranks())
    throw std::out_of_range("shardgrad: root " + std::to_string(root) + " is not one of the " +
                            std::to_string(ranks()) + " ranks");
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
  check_arguments("a deferred sum", sums.size());
  all_sum(session().comm(), sums);
}

} // namespace shardgrad::detail
