#include "exec/session.h"

#include "exec/survey.h"
#include "exec/threads.h"
#include "support/process.h"
#include "transport/collectives.h"

#include <algorithm>
#include <cstdio>
#include <stdexcept>

namespace shardgrad::detail {
namespace {

/// A launcher may pass the environment to some ranks only, so a flag set on any rank is set on all. Threads are the
/// fewest that any rank asks for, because each rank must know how the others cut their parts into chunks.
Options agreed(Communicator& comm, const Options& mine) {
  Bytes bytes;
  encode(bytes, mine);
  all_combine(comm, bytes, [](Bytes& left, const Bytes& right) {
    const auto a = decoded<Options>(left), b = decoded<Options>(right);
    const int threads = a.threads == 0 || b.threads == 0 ? a.threads + b.threads : std::min(a.threads, b.threads);
    left.clear();
    encode(left, Options{threads, a.reproducible || b.reproducible, a.check || b.check, a.stats || b.stats,
                         a.device == "auto" ? b.device : a.device});
  });
  return decoded<Options>(bytes);
}

/// Values travel as they lie in memory, and each rank computes the replicated ones for itself.
void require_one_platform(Communicator& comm) {
  const std::array mine{binary_fingerprint(), maths_fingerprint()};
  Bytes all;
  encode(all, mine);
  all_concatenate(comm, all);
  Reader in(all.view());
  const auto first = decoded<std::array<std::uint64_t, 2>>(in);
  for (int rank = 1; rank < comm.size(); ++rank)
    if (const auto other = decoded<std::array<std::uint64_t, 2>>(in); other != first)
      throw std::runtime_error("shardgrad: ranks 0 and " + std::to_string(rank) +
                               (other[0] != first[0]
                                    ? " run different binaries; start all ranks from one file, or copies of it"
                                    : " would round maths functions differently, because their C libraries differ or "
                                      "only one has FMA instructions; use machines of one kind"));
}

} // namespace

Session::Session(Membership::Handle membership, const Options& requested)
    : comm_(std::move(membership)), options_(agreed(comm_, requested)), devices_(options_.device) {
  if (options_.threads < 0) throw std::invalid_argument("shardgrad: Options::threads must not be negative");
  if (options_.check) require_one_platform(comm_);
  const Survey survey(comm_);
  comm_.set_placement(Placement(comm_.rank(), survey.hosts()));
  if (options_.threads == 0) {
    options_.threads = default_threads(survey.ranks_sharing_cores());
    options_ = agreed(comm_, options_);
  }
  workspace_.workers.resize(threads());
  if (options_.stats) comm_.measure_waiting();
  start_ = std::chrono::steady_clock::now();
}

void Session::print_stats() const {
  using Seconds = std::chrono::duration<double>;
  const Seconds waiting = comm_.counters().waiting;
  const Seconds compute = std::chrono::steady_clock::now() - start_ - waiting;
  std::fprintf(stderr,
               "shardgrad: rank %d of %d, threads %d: compute %.3f s, waiting %.3f s, sent %zu bytes in %zu messages, "
               "saved %zu bytes\n",
               comm_.rank(), comm_.size(), options_.threads, compute.count(), waiting.count(), comm_.counters().bytes,
               comm_.counters().messages, saved_bytes_.load());
  devices_.print_stats(comm_.rank());
}

} // namespace shardgrad::detail
