// File work can fail on one rank alone. These run it so that every rank then throws the same exception.
#pragma once

#include <shardgrad/exec/collectives.h>
#include <shardgrad/exec/stage.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace shardgrad::detail {

/// A rank's place among those that share a file. Inside a body, a rank is alone.
struct Share {
  std::size_t index, count;

  /// Where part `part` of `size` things starts.
  std::uint64_t start(std::uint64_t size, std::size_t part) const {
    return size / count * part + size % count * part / count;
  }
};

inline Share my_share() { return {static_cast<std::size_t>(peer_index()), static_cast<std::size_t>(peer_count())}; }

/// Collective. If several ranks throw, the lowest wins.
inline TaskPlan on_each_rank(FunctionRef<void(Share)> work) {
  const Share share = my_share();
  return run_branches(share.count, {}, [&](const Chunk&, double*) { work(share); });
}

/// Collective: every rank's result, in rank order.
template <class Work> auto from_each_rank(Work work) {
  std::vector<decltype(work(Share{}))> results(my_share().count);
  const TaskPlan plan = on_each_rank([&](Share share) { results[share.index] = work(share); });
  return share_results(plan, results.size(), results.data());
}

} // namespace shardgrad::detail
