#include "transport/sums.h"

#include "support/doubles.h"
#include "transport/patterns.h"
#include "transport/zero_runs.h"

#include <algorithm>

namespace shardgrad::detail {
namespace {

// All in doubles.
/// From here up, sending each about twice beats sending all of them log(ranks) times.
constexpr std::size_t halving_threshold = 4096;
/// The least that is worth a message to each of the other ranks.
constexpr std::size_t least_share = 8192;
/// A long sum goes in segments with shares of this size, so that what arrives is still in the cache when it is added.
constexpr std::size_t segment_share = 262144;

class Sum {
public:
  Sum(Communicator& comm, std::span<double> values) : comm_(comm), values_(values) {}

  std::span<const std::byte> bytes() const { return std::as_bytes(values_); }
  void replace(int from) { comm_.receive_exactly(from, std::as_writable_bytes(values_)); }
  void absorb(int from) {
    const std::span<double> theirs = receive(from);
    add_doubles(values_.first(theirs.size()), theirs.data());
  }
  void among(const Group& group) { on_hypercube(comm_, group, *this); }

  /// Each of two partners sums one half with the ranks further away, and then they swap the finished halves.
  void double_up(const Hypercube& cube, int bit = 1) {
    // With the last partner it saves no bytes, only additions.
    const std::size_t threshold = 2 * bit == cube.size() ? 2 * least_share : halving_threshold;
    if (values_.size() < threshold || bit == cube.size()) return exchange_whole(cube, bit);
    const std::size_t half = values_.size() / 2;
    Sum first(comm_, values_.first(half)), second(comm_, values_.subspan(half));
    Sum &kept = cube.is_left(bit) ? first : second, &given = cube.is_left(bit) ? second : first;
    const int partner = cube.partner(bit);

    comm_.begin_send(partner, given.bytes());
    kept.absorb(partner);
    comm_.finish_sends();
    kept.double_up(cube, 2 * bit);
    if (comm_.disagrees()) return;
    comm_.begin_send(partner, kept.bytes());
    given.replace(partner);
    comm_.finish_sends();
  }

  /// One of `count` parts of about equal length.
  Sum share(int index, int count) const {
    const std::size_t first = values_.size() * index / count, end = values_.size() * (index + 1) / count;
    return {comm_, values_.subspan(first, end - first)};
  }

  /// Leaves each of the group's first `owners` ranks with the group's sum of its share.
  void scatter(const Group& group, int owners) {
    with_each_other(group, [&](int to, int from) {
      if (to < owners) comm_.begin_send(group.ranks[to], share(to, owners).bytes());
      if (group.place < owners) share(group.place, owners).absorb(group.ranks[from]);
    });
  }

  /// Hands those shares to the whole group.
  void gather(const Group& group, int owners) {
    with_each_other(group, [&](int to, int from) {
      if (group.place < owners) comm_.begin_send(group.ranks[to], share(group.place, owners).bytes());
      if (from < owners) share(from, owners).replace(group.ranks[from]);
    });
  }

  /// A hypercube's pairs would send two more copies.
  void among_any_number(const Group& group) {
    if (std::has_single_bit(group.ranks.size()) || values_.size() < least_share * group.size()) return among(group);
    scatter(group, group.size());
    gather(group, group.size());
  }

private:
  /// Empty once the ranks disagree.
  std::span<double> receive(int from) {
    Bytes& scratch = comm_.scratch();
    scratch.clear();
    scratch.resize(values_.size_bytes());
    comm_.receive_exactly(from, {scratch.data(), scratch.size()});
    return comm_.disagrees() ? std::span<double>() : as_doubles(scratch);
  }

  void exchange_whole(const Hypercube& cube, int first_bit) {
    for (int bit = first_bit; bit < cube.size(); bit *= 2) {
      comm_.begin_send(cube.partner(bit), bytes());
      const std::span<double> theirs = receive(cube.partner(bit));
      comm_.finish_sends();
      if (comm_.disagrees()) continue;
      if (cube.is_left(bit)) {
        add_doubles(values_, theirs.data());
      } else {
        add_doubles(theirs, values_.data());
        std::copy(theirs.begin(), theirs.end(), values_.begin());
      }
    }
  }

  /// Calls `round(to, from)` with places in the group.
  template <class Round> void with_each_other(const Group& group, Round round) {
    for (int distance = 1; distance < group.size(); ++distance) {
      round((group.place + distance) % group.size(), (group.place + group.size() - distance) % group.size());
      comm_.finish_sends();
    }
  }

  Communicator& comm_;
  std::span<double> values_;
};

} // namespace

bool is_long_sum(const Communicator& comm, std::size_t length) {
  return length >= (comm.placement().is_scattered ? halving_threshold : least_share * comm.size());
}

bool needs_envelopes(const Communicator& comm, std::span<const double> values) {
  return comm.has_own_message_limit() || !seems_dense(std::as_bytes(values));
}

void sum_in_first_rounds(Communicator& comm, std::span<double> values) { through_leaders(comm, Sum(comm, values)); }

void sum_long(Communicator& comm, std::span<double> values) {
  const Placement& placement = comm.placement();
  const std::size_t longest = segment_share * comm.size();
  const auto segments = static_cast<int>((values.size() + longest - 1) / longest);
  for (int index = 0; index < segments; ++index) {
    Sum segment = Sum(comm, values).share(index, segments);
    segment.scatter(placement.host, placement.lanes);
    if (placement.lane.has_me()) segment.share(placement.host.place, placement.lanes).among_any_number(placement.lane);
    segment.gather(placement.host, placement.lanes);
  }
}

} // namespace shardgrad::detail
