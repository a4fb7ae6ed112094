// The course of one stage: threads run chunks, their results merge on this rank, and then across ranks.
#pragma once

#include "exec/session.h"

#include <shardgrad/exec/fold.h>

#include <memory>
#include <span>

namespace shardgrad::detail {

class Reduction {
public:
  /// A rank-local reduction has one worker and does not communicate.
  Reduction(bool rank_local, FoldChunk fold, Merge merge);
  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;
  ~Reduction();

  std::size_t workers() const { return workspace_->workers.size(); }

  /// No result and no exception is to cross ranks.
  void stay_on_rank() { crosses_ranks_ = false; }

  /// Runs a chunk as a body, and returns false if it threw. `leaf` is its number among the chunks of all ranks.
  /// Different workers may call this at once.
  bool run(std::size_t worker, std::size_t leaf, const Chunk& chunk) noexcept;

  /// Collective: the merged result, or an exception on every rank.
  Bytes finish();
  /// The same for results that are arrays of doubles. Only the first `reduced` cross ranks.
  void finish_sums(std::span<double> sums, std::size_t reduced);

private:
  WorkerOutput& first() { return workspace_->workers.front(); }
  void merge_workers();
  void merge_ranks();
  void sum_ranks(std::span<double> sums);

  /// Null if rank-local.
  Session* session_;
  std::unique_ptr<Workspace> borrowed_;
  Workspace* workspace_;
  bool fixed_tree_, crosses_ranks_;
  FoldChunk fold_;
  Merge merge_;
};

/// Decides which worker runs which chunk, and runs them.
using Schedule = FunctionRef<void(Reduction&)>;

void reduce_sums(bool rank_local, std::span<double> sums, std::size_t reduced, ChunkBody body, Schedule schedule);

} // namespace shardgrad::detail
