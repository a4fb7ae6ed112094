// What a rank can send at once goes before MPI's own call, and the rest after it. So no tangent is awaited from a rank
// that has not reached the call.
#include "messages/collectives.h"

#include <stdexcept>

namespace shardgrad::detail {
namespace {

int pass_to_collective(Routine routine, const CallWords& call) {
  switch (routine) {
  case Routine::Bcast: return call.pass_to(MPI_Bcast);
  case Routine::Reduce: return call.pass_to(MPI_Reduce);
  case Routine::Allreduce: return call.pass_to(MPI_Allreduce);
  case Routine::Gather: return call.pass_to(MPI_Gather);
  case Routine::Gatherv: return call.pass_to(MPI_Gatherv);
  case Routine::Scatter: return call.pass_to(MPI_Scatter);
  case Routine::Scatterv: return call.pass_to(MPI_Scatterv);
  case Routine::Allgather: return call.pass_to(MPI_Allgather);
  case Routine::Allgatherv: return call.pass_to(MPI_Allgatherv);
  case Routine::Alltoall: return call.pass_to(MPI_Alltoall);
  default: return call.pass_to(MPI_Alltoallv);
  }
}

/// A buffer among the arguments. A count and a datatype follow it, or counts, displacements and a datatype.
struct Parts {
  std::size_t position;
  bool varies = false;

  std::size_t end() const { return position + (varies ? 4 : 3); }
};

class CollectiveRoute {
public:
  CollectiveRoute(Exchange& exchange, const CallWords& call)
      : exchange_(exchange), itinerary_(exchange.itinerary), call_(call), routine_(exchange.site.routine) {}

  void depart() {
    members_ = Roster::of(communicator());
    if (routine_ == Routine::Bcast) return is_root() ? send_to_all(Side::sent, part({0}, 0), false) : void();
    if (is_reduction()) return note_terms();
    const bool is_in_place = call_.at<void*>(is_scatter() ? received().position : 0) == MPI_IN_PLACE;
    if (is_any(Routine::Gather, Routine::Gatherv))
      return is_in_place ? void() : send_to(root(), Side::sent, part(sent(), 0));
    if (is_any(Routine::Allgather, Routine::Allgatherv))
      return is_in_place ? send_to_all(Side::received, part(received(), members_->own), false)
                         : send_to_all(Side::sent, part(sent(), 0), true);
    if (is_scatter() && !is_root()) return;
    const bool sends_received = is_in_place && !is_scatter();
    for (const int rank : ranks(!is_in_place))
      send_to(rank, sends_received ? Side::received : Side::sent, part(sends_received ? received() : sent(), rank));
  }

  void arrive() {
    if (routine_ == Routine::Bcast) return is_root() ? void() : receive_from(root(), part({0}, 0));
    if (is_reduction()) return reduce();
    const bool is_in_place = call_.at<void*>(is_scatter() ? received().position : 0) == MPI_IN_PLACE;
    if (is_scatter()) return is_in_place ? void() : receive_from(root(), part(received(), 0));
    if (is_any(Routine::Gather, Routine::Gatherv) && !is_root()) return;
    for (const int rank : ranks(!is_in_place)) receive_from(rank, part(received(), rank));
  }

private:
  bool is_any(auto... routines) const { return ((routine_ == routines) || ...); }
  bool is_reduction() const { return is_any(Routine::Reduce, Routine::Allreduce); }
  bool is_scatter() const { return is_any(Routine::Scatter, Routine::Scatterv); }
  MPI_Comm communicator() const { return call_.at<MPI_Comm>(call_.words.size() - 1); }
  int root() const { return call_.at<int>(call_.words.size() - 2); }
  bool is_root() const { return root() == members_->own; }

  Parts sent() const { return {0, is_any(Routine::Scatterv, Routine::Alltoallv)}; }
  Parts received() const { return {sent().end(), is_any(Routine::Gatherv, Routine::Allgatherv, Routine::Alltoallv)}; }
  Region part(Parts parts, int rank) const {
    const auto type = call_.at<MPI_Datatype>(parts.end() - 1);
    if (parts.varies)
      return exchange_.region(type, call_.at<const int*>(parts.position + 2)[rank],
                              call_.at<const int*>(parts.position + 1)[rank]);
    const std::ptrdiff_t count = call_.at<int>(parts.position + 1);
    return exchange_.region(type, rank * count, count);
  }

  std::vector<int> ranks(bool with_own) const {
    std::vector<int> all;
    for (int rank = 0; rank < members_->size(); ++rank)
      if (with_own || rank != members_->own) all.push_back(rank);
    return all;
  }

  Link link(End end, int rank) const {
    return exchange_.post.ledger.open(*members_, end, rank, in_collective, static_cast<std::uint64_t>(routine_));
  }
  void send_to(int rank, Side side, Region region) {
    itinerary_.load(side, std::move(region));
    itinerary_.send(link(End::sender, rank));
  }
  void send_to_all(Side side, Region region, bool with_own) {
    itinerary_.load(side, std::move(region));
    for (const int rank : ranks(with_own)) itinerary_.send(link(End::sender, rank));
  }
  void receive_from(int rank, Region region) {
    itinerary_.receive(link(End::receiver, rank));
    itinerary_.store(std::move(region));
  }

  // A reduction takes (sent, received, count, datatype, operator).
  Region terms() const { return part({1}, 0); }
  Side side_of_terms() const { return call_.at<void*>(0) == MPI_IN_PLACE ? Side::received : Side::sent; }
  bool adds() const { return call_.at<MPI_Op>(4) == MPI_SUM; }

  void note_terms() {
    const auto real = exchange_.site.real_size == sizeof(float) ? MPI_FLOAT : MPI_DOUBLE;
    if (call_.at<MPI_Datatype>(3) != real) throw std::invalid_argument("its datatype is not that of its buffers");
    if (adds()) return routine_ == Routine::Reduce ? send_to(root(), side_of_terms(), terms()) : void();
    if (call_.at<MPI_Op>(4) != MPI_MAX && call_.at<MPI_Op>(4) != MPI_MIN)
      throw std::invalid_argument("its operator is not MPI_SUM, MPI_MAX or MPI_MIN");
    terms().read(exchange_.values(side_of_terms()), own_terms_);
  }

  // A maximum is the sum of the one term that wins. Of equal ones, that is the lowest rank's.
  void count_only_winners() {
    struct Claim {
      double value;
      int rank;
    };
    std::vector<Claim> claims;
    claims.reserve(own_terms_.size());
    for (const double term : own_terms_) claims.push_back({term, members_->own});
    MPI_Allreduce(MPI_IN_PLACE, claims.data(), static_cast<int>(claims.size()), MPI_DOUBLE_INT,
                  call_.at<MPI_Op>(4) == MPI_MAX ? MPI_MAXLOC : MPI_MINLOC, communicator());
    for (const Claim& claim : claims) itinerary_.counted.push_back(claim.rank == members_->own);
  }

  void reduce() {
    if (!adds()) count_only_winners();
    if (routine_ == Routine::Allreduce) return sum_along_tree();
    if (!adds()) send_to(root(), side_of_terms(), terms());
    if (!is_root()) return;
    itinerary_.receive(link(End::receiver, 0));
    for (int rank = 1; rank < members_->size(); ++rank) itinerary_.add(link(End::receiver, rank));
    itinerary_.store(terms());
  }

  // Up a binomial tree, and down again.
  void sum_along_tree() {
    const int own = members_->own, parent = own & (own - 1);
    std::vector<int> children;
    for (int bit = 1; (own & bit) == 0 && own + bit < members_->size(); bit *= 2) children.push_back(own + bit);
    itinerary_.load(side_of_terms(), terms());
    for (const int child : children) itinerary_.add(link(End::receiver, child));
    if (own != 0) {
      itinerary_.send(link(End::sender, parent));
      itinerary_.receive(link(End::receiver, parent));
    }
    for (const int child : children) itinerary_.send(link(End::sender, child));
    itinerary_.store(terms());
  }

  Exchange& exchange_;
  Itinerary& itinerary_;
  const CallWords& call_;
  Routine routine_;
  std::shared_ptr<const Roster> members_;
  std::vector<double> own_terms_;
};

} // namespace

void run_collective(Exchange& exchange, const CallWords& call) {
  CollectiveRoute collective(exchange, call);
  exchange.extend([&] { collective.depart(); });
  exchange.require_success(pass_to_collective(exchange.site.routine, call));
  exchange.extend([&] { collective.arrive(); });
  exchange.finish();
}

} // namespace shardgrad::detail
