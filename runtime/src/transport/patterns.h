// Who talks to whom within a group of ranks.
#pragma once

#include "transport/communicator.h"

#include <bit>

namespace shardgrad::detail {

/// Recursive doubling needs a power of two. So the first ranks pair up: the odd one hands its value to the even one,
/// sits out, and gets the result back. Pairing neighbours keeps rank order.
class Hypercube {
public:
  explicit Hypercube(const Group& group)
      : ranks_(group.ranks), size_(static_cast<int>(std::bit_floor(group.ranks.size()))), pairs_(group.size() - size_),
        place_(group.place) {}

  int size() const { return size_; }
  bool sits_out() const { return place_ < 2 * pairs_ && place_ % 2 == 1; }
  bool stands_in() const { return place_ < 2 * pairs_ && place_ % 2 == 0; }
  /// The other rank of a pair.
  int neighbour() const { return ranks_[place_ ^ 1]; }
  bool is_left(int bit) const { return (corner() & bit) == 0; }
  int partner(int bit) const {
    const int other = corner() ^ bit;
    return ranks_[other < pairs_ ? 2 * other : other + pairs_];
  }

private:
  int corner() const { return place_ < 2 * pairs_ ? place_ / 2 : place_ - pairs_; }

  std::span<const int> ranks_;
  int size_;
  int pairs_;
  int place_;
};

inline void send(Communicator& comm, int to, std::span<const std::byte> bytes) {
  comm.begin_send(to, bytes);
  comm.finish_sends();
}

/// The first rounds of every collective. A value goes up a binomial tree to the leader of its run, among the leaders,
/// and down again. `Value` has `bytes()`, `absorb(from)`, `replace(from)` and `among(leaders)`.
template <class Value> void through_leaders(Communicator& comm, Value value) {
  const Group& run = comm.placement().run;
  int bit = 1;
  for (; bit < run.size() && (run.place & bit) == 0; bit *= 2)
    if (run.place + bit < run.size()) value.absorb(comm.rank() + bit);
  if (run.place == 0) {
    value.among(comm.placement().leaders);
  } else {
    send(comm, comm.rank() - bit, value.bytes());
    value.replace(comm.rank() - bit);
  }
  for (bit /= 2; bit > 0; bit /= 2)
    if (run.place + bit < run.size()) comm.begin_send(comm.rank() + bit, value.bytes());
  comm.finish_sends();
}

/// `Value` also has `double_up(cube)`, for the ranks at the cube's corners.
template <class Value> void on_hypercube(Communicator& comm, const Group& group, Value& value) {
  const Hypercube cube(group);
  if (cube.sits_out()) {
    send(comm, cube.neighbour(), value.bytes());
    value.replace(cube.neighbour());
    return;
  }
  if (cube.stands_in()) value.absorb(cube.neighbour());
  value.double_up(cube);
  if (cube.stands_in()) send(comm, cube.neighbour(), value.bytes());
}

} // namespace shardgrad::detail
