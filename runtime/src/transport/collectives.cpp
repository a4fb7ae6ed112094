#include "transport/collectives.h"

#include "transport/disagreement.h"
#include "transport/patterns.h"
#include "transport/sums.h"

namespace shardgrad::detail {
namespace {

using MergeBytes = FunctionRef<void(Bytes& left, const Bytes& right)>;

class Combination {
public:
  Combination(Communicator& comm, Bytes& value, MergeBytes merge) : comm_(comm), value_(value), merge_(merge) {}

  std::span<const std::byte> bytes() const { return value_.view(); }
  void replace(int from) { comm_.receive(from, value_); }
  void absorb(int from) {
    comm_.receive(from, comm_.scratch());
    if (!comm_.disagrees()) merge_(value_, comm_.scratch());
  }
  void among(const Group& group) { on_hypercube(comm_, group, *this); }

  void double_up(const Hypercube& cube) {
    Bytes& theirs = comm_.scratch();
    for (int bit = 1; bit < cube.size(); bit *= 2) {
      comm_.begin_send(cube.partner(bit), bytes());
      comm_.receive(cube.partner(bit), theirs);
      comm_.finish_sends();
      if (comm_.disagrees()) continue;
      if (!cube.is_left(bit)) value_.swap(theirs);
      merge_(value_, theirs);
    }
  }

private:
  Communicator& comm_;
  Bytes& value_;
  MergeBytes merge_;
};

void combine_in_first_rounds(Communicator& comm, Bytes& value, MergeBytes merge) {
  through_leaders(comm, Combination(comm, value, merge));
}

/// After the first rounds, when all ranks know whether they agree.
void require_agreement(Communicator& comm) {
  Bytes arrivals = comm.disagrees() ? describe_arrival(comm) : Bytes();
  comm.calls().forget_claims();
  if (!comm.disagrees()) return;
  comm.begin(Collective::explain);
  combine_in_first_rounds(comm, arrivals, [](Bytes& left, const Bytes& right) { merge_arrivals(left, right); });
  throw_disagreement(arrivals);
}

} // namespace

void meet(Communicator& comm, Collective collective, std::uint64_t shape) {
  if (comm.size() == 1) return;
  comm.begin(collective, shape);
  Bytes nothing;
  combine_in_first_rounds(comm, nothing, [](Bytes&, const Bytes&) {});
  require_agreement(comm);
}

void all_sum(Communicator& comm, std::span<double> values) {
  if (comm.size() == 1) return;
  comm.begin(Collective::sum, values.size());
  if (!is_long_sum(comm, values.size())) {
    sum_in_first_rounds(comm, values);
    return require_agreement(comm);
  }
  double ranks_needing_envelopes = needs_envelopes(comm, values);
  sum_in_first_rounds(comm, {&ranks_needing_envelopes, 1});
  require_agreement(comm);
  if (ranks_needing_envelopes == 0) comm.omit_envelopes();
  sum_long(comm, values);
}

void all_combine(Communicator& comm, Bytes& value, FunctionRef<void(Bytes& left, const Bytes& right)> merge) {
  if (comm.size() == 1) return;
  comm.begin(Collective::combine);
  combine_in_first_rounds(comm, value, merge);
  require_agreement(comm);
}

void all_concatenate(Communicator& comm, Bytes& value) {
  all_combine(comm, value, [](Bytes& left, const Bytes& right) { left.append(right.data(), right.size()); });
  comm.scratch() = Bytes(); // A gather may be as large as the data set.
}

} // namespace shardgrad::detail
