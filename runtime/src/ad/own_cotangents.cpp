#include "ad/own_cotangents.h"

#include <shardgrad/ad/own_cotangents.h>
#include <shardgrad/exec/collectives.h>
#include <shardgrad/support/hash.h>

#include <iomanip>
#include <sstream>

namespace shardgrad::detail {

void add_over_ranks(FunctionRef<void(RealVisitor)> traverse, bool counts) {
  std::vector<double> sums;
  traverse([&](double real) { return sums.push_back(counts ? real : 0), real; });
  all_reduce(sums);
  auto next = sums.begin();
  traverse([&](double /*real*/) { return *next++; });
}

void keep_own_cotangents(Tape& tape, bool are_connected) {
  tape.own_cotangents = &tape.make<OwnCotangents>(OwnCotangents{are_connected, peer_count() == 1});
}

double whole_cotangent(Tape& /*tape*/, double share) {
  all_reduce({&share, 1});
  return share;
}

void require_same_numbers(Tape& tape, const char* function, std::span<const double> result) {
  OwnCotangents& own = *tape.own_cotangents;
  const std::vector<int> lowest = own.messages ? own.messages->end_forward_sweep() : std::vector<int>();
  const int leader = own.are_connected ? 0 : lowest[static_cast<std::size_t>(peer_index())];
  own.starts_sweep = leader == peer_index();
  own.is_in_first_group = leader == 0;

  Hash hash;
  hash.add_bytes(result.data(), result.size_bytes());
  const auto all = all_gather(std::vector{std::pair(hash.value(), result.size() == 1 ? result[0] : 0)});
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    if (all[rank].first == all[0].first) continue;
    std::ostringstream text;
    text << std::setprecision(17) << "shardgrad: the result of " << function << " differs between ranks 0 and " << rank;
    if (all[0].second != all[rank].second) text << " (" << all[0].second << " and " << all[rank].second << ")";
    throw std::logic_error(text.str() +
                           "; end it with an MPI_Allreduce or an MPI_Bcast, over all ranks of the Context");
  }
}

void add_shares_of(Tape& tape, FunctionRef<void(RealVisitor)> traverse) {
  if (!tape.own_cotangents->is_alone) add_over_ranks(traverse, tape.own_cotangents->is_in_first_group);
}

} // namespace shardgrad::detail
