// Runs bodies on this rank's threads and sums what they add over all ranks. Plain and generated code both use it.
//
// Every `run_` function is collective. Each call of `body` gets a zeroed, 64-byte aligned `partial` of sums.size()
// doubles to add to. On return `sums` holds the total, with the same bits on every rank. One all-reduce carries the
// sums and the error flag. If bodies throw, every rank throws the exception of the lowest chunk.
#pragma once

#include <shardgrad/exec/context.h>
#include <shardgrad/exec/layout.h>
#include <shardgrad/support/codec.h>
#include <shardgrad/support/function_ref.h>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace shardgrad::detail {

/// Elements [begin, end) of this rank's part. `ordinal` counts this rank's chunks from 0.
struct Chunk {
  std::size_t begin, end;
  std::size_t ordinal;
  /// Which of this rank's threads runs it.
  std::size_t worker = 0;
};

using ChunkBody = FunctionRef<void(const Chunk&, double* partial)>;

/// Chunks depend only on the layout and the options, and are never empty. There is one for each thread, or in
/// reproducible mode one for each block. A rank-local layout has at most one.
std::size_t chunk_count(const Layout& layout);
/// One element for each chunk of every rank. Each of its own chunks is one element.
Layout chunk_layout(const Layout& layout);
/// The same, with chunks enough for a GPU's threads if the ranks use GPUs.
Layout fine_chunk_layout(const Layout& layout);
/// The first `longer_chunks` of this rank's chunks have one element more than this, and the last may have fewer.
[[gnu::pure]] std::size_t chunk_length(const Layout& layout, const Layout& chunks);
[[gnu::pure]] std::size_t longer_chunks(const Layout& layout, const Layout& chunks);

void run_chunks(const Layout& layout, std::span<double> sums, ChunkBody body);
/// Only the first `reduced` sums cross ranks. The rest are this rank's totals, for `all_reduce` to finish.
void run_chunks_deferred(const Layout& layout, std::span<double> sums, std::size_t reduced, ChunkBody body);
/// Whether the ranks have met within the outermost call, so that a stage need not have them meet again.
bool ranks_are_in_step();

/// The same as `run_chunks_deferred` with nothing reduced, for ranks that are in step and a body that does not throw.
/// It sends nothing.
void run_chunks_alone(const Layout& layout, std::span<double> sums, ChunkBody body);

/// How many threads are worth starting here for this many simple steps.
std::size_t share_count(std::size_t steps);
/// Calls `work` for each index below `shares`, side by side and on this rank alone. It rethrows the lowest's exception.
void run_shares(std::size_t shares, FunctionRef<void(std::size_t share)> work);

/// The same as `run_chunks_deferred`, where one call of `body` on this thread stands for all of the chunks. Not in
/// reproducible mode.
void run_first_chunk(const Layout& layout, std::span<double> sums, std::size_t reduced, ChunkBody body);
/// Does nothing inside a body, where totals are already complete.
void all_reduce(std::span<double> sums);

struct TaskRecord;

/// Remembers which tasks ran on this rank.
class TaskPlan {
public:
  TaskPlan() = default;
  explicit TaskPlan(std::shared_ptr<const TaskRecord> record) : record_(std::move(record)) {}

  /// In ascending order.
  std::span<const std::size_t> mine() const;
  const TaskRecord& record() const;

private:
  std::shared_ptr<const TaskRecord> record_;
};

/// Hands tasks to ranks on demand. Task t is Chunk{t, t + 1, t}.
TaskPlan run_tasks(std::size_t n, std::span<double> sums, ChunkBody body);
/// Deals tasks out in turn, across ranks and then threads.
TaskPlan run_branches(std::size_t n, std::span<double> sums, ChunkBody body);
/// Runs each task again on the rank that ran it. `reduced` is as for `run_chunks_deferred`.
void rerun_tasks(const TaskPlan& plan, std::span<double> sums, std::size_t reduced, ChunkBody body);

/// Calls `write` for each task that ran here, then `read` for each task that ran elsewhere.
void exchange_results(const TaskPlan& plan, FunctionRef<void(std::size_t task, Bytes&)> write,
                      FunctionRef<void(std::size_t task, Reader&)> read);

/// Gives every rank all `n` results. slots[t] is read only on the rank that ran task t.
template <class U> std::vector<U> share_results(const TaskPlan& plan, std::size_t n, const U* slots) {
  std::vector<U> results(n);
  for (const std::size_t task : plan.mine()) results[task] = slots[task];
  exchange_results(
      plan, [&](std::size_t task, Bytes& out) { encode(out, slots[task]); },
      [&](std::size_t task, Reader& in) { results[task] = decoded<U>(in); });
  return results;
}

} // namespace shardgrad::detail
