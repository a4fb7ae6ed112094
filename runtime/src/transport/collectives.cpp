#include "transport/collectives.h"

#include "support/doubles.h"
#include "transport/disagreement.h"

#include <algorithm>
#include <bit>

namespace shardgrad::detail {
namespace {

/// From this many doubles up, sending each about twice beats sending all of them log(ranks) times.
constexpr std::size_t halving_threshold = 4096;

/// Recursive doubling needs a power of two. So the first ranks pair up: the odd one hands its value to the even one,
/// sits out, and gets the result back. Pairing neighbours keeps rank order.
class Hypercube {
public:
  explicit Hypercube(const Communicator& comm)
      : size_(static_cast<int>(std::bit_floor(static_cast<unsigned>(comm.size())))), pairs_(comm.size() - size_),
        rank_(comm.rank()) {}

  int size() const { return size_; }
  bool sits_out() const { return rank_ < 2 * pairs_ && rank_ % 2 == 1; }
  bool stands_in() const { return rank_ < 2 * pairs_ && rank_ % 2 == 0; }
  bool is_left(int bit) const { return (corner() & bit) == 0; }
  int partner(int bit) const {
    const int other = corner() ^ bit;
    return other < pairs_ ? 2 * other : other + pairs_;
  }

private:
  int corner() const { return rank_ < 2 * pairs_ ? rank_ / 2 : rank_ - pairs_; }

  int size_;
  int pairs_;
  int rank_;
};

void send(Communicator& comm, int to, std::span<const std::byte> bytes) {
  comm.begin_send(to, bytes);
  comm.finish_sends();
}

/// Empty once the ranks disagree.
std::span<double> receive_doubles(Communicator& comm, int from, std::size_t count) {
  Bytes& scratch = comm.scratch();
  scratch.clear();
  scratch.resize(count * sizeof(double));
  comm.receive_exactly(from, {scratch.data(), scratch.size()});
  return comm.disagrees() ? std::span<double>() : as_doubles(scratch);
}

void add_received(Communicator& comm, int from, std::span<double> values) {
  const std::span<double> theirs = receive_doubles(comm, from, values.size());
  add_doubles(values.first(theirs.size()), theirs.data());
}

void sum_by_doubling(Communicator& comm, const Hypercube& cube, std::span<double> values, int first_bit) {
  for (int bit = first_bit; bit < cube.size(); bit *= 2) {
    comm.begin_send(cube.partner(bit), std::as_bytes(values));
    const std::span<double> theirs = receive_doubles(comm, cube.partner(bit), values.size());
    comm.finish_sends();
    if (comm.disagrees()) continue;
    if (cube.is_left(bit)) {
      add_doubles(values, theirs.data());
    } else {
      add_doubles(theirs, values.data());
      std::copy(theirs.begin(), theirs.end(), values.begin());
    }
  }
}

/// Each of two partners sums one half with the ranks further away, and then they swap the finished halves.
void sum_by_halving(Communicator& comm, const Hypercube& cube, std::span<double> values, int bit) {
  if (values.size() < halving_threshold || bit == cube.size()) return sum_by_doubling(comm, cube, values, bit);
  std::span<double> kept = values.first(values.size() / 2);
  std::span<double> given = values.subspan(values.size() / 2);
  if (!cube.is_left(bit)) std::swap(kept, given);
  const int partner = cube.partner(bit);

  comm.begin_send(partner, std::as_bytes(given));
  add_received(comm, partner, kept);
  comm.finish_sends();
  sum_by_halving(comm, cube, kept, 2 * bit);
  if (comm.disagrees()) return;
  comm.begin_send(partner, std::as_bytes(kept));
  comm.receive_exactly(partner, std::as_writable_bytes(given));
  comm.finish_sends();
}

void sum_on_hypercube(Communicator& comm, std::span<double> values) {
  const Hypercube cube(comm);
  if (cube.sits_out()) {
    send(comm, comm.rank() - 1, std::as_bytes(values));
    comm.receive_exactly(comm.rank() - 1, std::as_writable_bytes(values));
    return;
  }
  if (cube.stands_in()) add_received(comm, comm.rank() + 1, values);
  sum_by_halving(comm, cube, values, 1);
  if (cube.stands_in()) send(comm, comm.rank() + 1, std::as_bytes(values));
}

void combine_on_hypercube(Communicator& comm, Bytes& value, FunctionRef<void(Bytes& left, const Bytes& right)> merge) {
  const Hypercube cube(comm);
  if (cube.sits_out()) {
    send(comm, comm.rank() - 1, value.view());
    comm.receive(comm.rank() - 1, value);
    return;
  }
  Bytes& theirs = comm.scratch();
  if (cube.stands_in()) {
    comm.receive(comm.rank() + 1, theirs);
    if (!comm.disagrees()) merge(value, theirs);
  }
  for (int bit = 1; bit < cube.size(); bit *= 2) {
    comm.begin_send(cube.partner(bit), value.view());
    comm.receive(cube.partner(bit), theirs);
    comm.finish_sends();
    if (comm.disagrees()) continue;
    if (!cube.is_left(bit)) value.swap(theirs);
    merge(value, theirs);
  }
  if (cube.stands_in()) send(comm, comm.rank() + 1, value.view());
}

/// After the first rounds, when all ranks know whether they agree.
void require_agreement(Communicator& comm) {
  Bytes arrivals = comm.disagrees() ? describe_arrival(comm) : Bytes();
  comm.calls().forget_claims();
  if (!comm.disagrees()) return;
  comm.begin(Collective::explain);
  combine_on_hypercube(comm, arrivals, [](Bytes& left, const Bytes& right) { merge_arrivals(left, right); });
  throw_disagreement(arrivals);
}

} // namespace

void meet(Communicator& comm, Collective collective, std::uint64_t shape) {
  if (comm.size() == 1) return;
  comm.begin(collective, shape);
  Bytes nothing;
  combine_on_hypercube(comm, nothing, [](Bytes&, const Bytes&) {});
  require_agreement(comm);
}

void all_sum(Communicator& comm, std::span<double> values) {
  if (comm.size() == 1) return;
  comm.begin(Collective::sum, values.size());
  sum_on_hypercube(comm, values);
  require_agreement(comm);
}

void all_combine(Communicator& comm, Bytes& value, FunctionRef<void(Bytes& left, const Bytes& right)> merge) {
  if (comm.size() == 1) return;
  comm.begin(Collective::combine);
  combine_on_hypercube(comm, value, merge);
  require_agreement(comm);
}

void all_concatenate(Communicator& comm, Bytes& value) {
  all_combine(comm, value, [](Bytes& left, const Bytes& right) { left.append(right.data(), right.size()); });
  comm.scratch() = Bytes(); // A gather may be as large as the data set.
}

} // namespace shardgrad::detail
