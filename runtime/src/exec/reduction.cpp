#include "exec/reduction.h"

#include "exec/threads.h"
#include "support/doubles.h"
#include "support/exceptions.h"
#include "transport/collectives.h"

#include <shardgrad/support/traversal.h>

#include <algorithm>

namespace shardgrad::detail {
namespace {

/// Results of this many bytes are worth merging on several threads.
constexpr std::size_t parallel_merge_threshold = std::size_t{1} << 17;

/// Rank-local stages nest, so each takes a workspace from here and gives it back.
thread_local std::vector<std::unique_ptr<Workspace>> idle_workspaces;

std::unique_ptr<Workspace> borrow_workspace() {
  if (idle_workspaces.empty()) {
    auto workspace = std::make_unique<Workspace>();
    workspace->workers.resize(1);
    return workspace;
  }
  std::unique_ptr<Workspace> workspace = std::move(idle_workspaces.back());
  idle_workspaces.pop_back();
  return workspace;
}

// A message between ranks starts with the lowest chunk that failed. Its exception follows, or else the results.
void write_message(Bytes& message, const WorkerOutput& output) {
  message.clear();
  encode(message, output.failure.chunk);
  if (output.failure) encode_exception(message, output.failure.error);
  else output.results.write(message);
}

std::size_t failed_chunk(const Bytes& message) { return decoded<std::size_t>(message); }
Reader contents(const Bytes& message) { return Reader(message.view().subspan(sizeof(std::size_t))); }

} // namespace

Reduction::Reduction(bool rank_local, FoldChunk fold, Merge merge)
    : session_(rank_local ? nullptr : &session()), borrowed_(rank_local ? borrow_workspace() : nullptr),
      workspace_(rank_local ? borrowed_.get() : &session_->workspace()),
      fixed_tree_(!rank_local && session_->options().reproducible),
      crosses_ranks_(!rank_local && session_->comm().size() > 1), fold_(fold), merge_(merge) {
  if (workspace_->is_in_use.exchange(true)) throw_concurrent_calls();
  for (WorkerOutput& worker : workspace_->workers) {
    worker.results.reset(fixed_tree_);
    worker.failure = {};
  }
}

Reduction::~Reduction() {
  workspace_->is_in_use = false;
  if (borrowed_) idle_workspaces.push_back(std::move(borrowed_));
}

bool Reduction::run(std::size_t worker, std::size_t leaf, const Chunk& chunk) noexcept {
  const BodyScope scope;
  auto& [results, failure] = workspace_->workers[worker];
  try {
    Bytes result = results.take_buffer();
    fold_({chunk.begin, chunk.end, chunk.ordinal, worker}, result);
    if (!failure) results.add(leaf, std::move(result), merge_);
    return true;
  } catch (...) {
    failure.keep_lowest({std::current_exception(), leaf});
    return false;
  }
}

void Reduction::merge_workers() {
  std::vector<WorkerOutput>& all = workspace_->workers;
  Forest& sample = first().results;
  const bool large = sample.node_count() > 0 && sample.value(0).size() >= parallel_merge_threshold;
  for (std::size_t gap = 1; gap < all.size(); gap *= 2) {
    const std::size_t pairs = (all.size() + gap - 1) / (2 * gap);
    run_each(pairs, large ? all.size() : 1, [&](std::size_t pair) {
      const BodyScope scope;
      WorkerOutput &left = all[2 * gap * pair], &right = all[2 * gap * pair + gap];
      left.failure.keep_lowest(right.failure);
      if (!left.failure)
        left.failure.guard(Failure::while_merging, [&] { left.results.absorb(right.results, merge_); });
    });
  }
}

void Reduction::merge_ranks() {
  WorkerOutput& mine = first();
  if (!crosses_ranks_) {
    if (mine.failure) std::rethrow_exception(mine.failure.error);
    return;
  }
  Bytes& message = workspace_->message;
  write_message(message, mine);
  all_combine(session_->comm(), message, [&](Bytes& left, const Bytes& right) {
    if (failed_chunk(right) < failed_chunk(left)) {
      left.clear();
      left.append(right.data(), right.size());
    }
    if (failed_chunk(left) != Failure::none) return;
    const BodyScope scope;
    mine.results.reset(fixed_tree_);
    mine.failure.guard(Failure::while_merging, [&] {
      mine.results.read(contents(left), merge_);
      mine.results.read(contents(right), merge_);
    });
    write_message(left, mine);
  });
  // Even the rank that failed throws the rebuilt exception and not its own, so that all enter the same handler.
  if (failed_chunk(message) != Failure::none) throw_decoded(contents(message));
  mine.results.reset(fixed_tree_);
  mine.results.read(contents(message), merge_);
}

Bytes Reduction::finish() {
  merge_workers();
  merge_ranks();
  const BodyScope scope; // Every rank makes these last merges, so any exception is thrown on all.
  return std::move(*first().results.collapse(merge_));
}

void Reduction::sum_ranks(std::span<double> sums) {
  auto& [results, failure] = first();
  Bytes* message = failure ? nullptr : results.collapse(merge_);
  if (message == nullptr) {
    message = &workspace_->message;
    assign_zeros(*message, sums.size());
  }
  encode(*message, failure ? 1.0 : 0.0);
  const std::span<double> values = as_doubles(*message);
  all_sum(session_->comm(), values);
  if (values.back() != 0) {
    results.reset(fixed_tree_);
    merge_ranks(); // Throws, since some rank has failed.
  }
  std::copy_n(values.begin(), sums.size(), sums.begin());
}

void Reduction::finish_sums(std::span<double> sums, std::size_t reduced) {
  merge_workers();
  auto& [results, failure] = first();

  const std::span<double> deferred = sums.subspan(reduced);
  std::fill(deferred.begin(), deferred.end(), 0.0);
  for (std::size_t node = 0; node < results.node_count() && !failure && !deferred.empty(); ++node) {
    add_doubles(deferred, as_doubles(results.value(node)).data() + reduced);
    results.value(node).resize(reduced * sizeof(double));
  }

  if (crosses_ranks_ && (!fixed_tree_ || reduced == 0)) return sum_ranks(sums.first(reduced));
  merge_ranks();
  if (const Bytes* const total = results.collapse(merge_))
    std::copy_n(as_doubles(*total).begin(), reduced, sums.begin());
  else std::fill_n(sums.begin(), reduced, 0.0);
}

void reduce_sums(bool rank_local, std::span<double> sums, std::size_t reduced, ChunkBody body, Schedule schedule) {
  const auto fold = [&](const Chunk& chunk, Bytes& partial) {
    partial.resize((sums.size() + 1) * sizeof(double)); // Leaves room for the error flag.
    assign_zeros(partial, sums.size());
    body(chunk, as_doubles(partial).data());
  };
  const auto merge = [](Bytes& left, const Bytes& right) {
    if (left.size() != right.size()) throw_unequal_lengths(as_doubles(left).size(), as_doubles(right).size());
    add_doubles(as_doubles(left), as_doubles(right).data());
  };
  Reduction reduction(rank_local, fold, merge);
  schedule(reduction);
  reduction.finish_sums(sums, std::min(reduced, sums.size()));
}

} // namespace shardgrad::detail
