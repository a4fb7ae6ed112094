// Stages over tasks: on demand, dealt out in turn, or again where they ran before.
#include "exec/dispatch.h"
#include "exec/reduction.h"
#include "exec/threads.h"

#include <shardgrad/exec/collectives.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <stdexcept>

namespace shardgrad::detail {

struct TaskRecord {
  bool rank_local = true;
  std::vector<std::size_t> mine;
  /// Empty unless the tasks ran on demand.
  std::vector<std::size_t> longest_first;
};

namespace {

Chunk chunk_of(std::size_t task) { return {task, task + 1, task}; }

/// Each task's worker is fixed, so the rounding repeats from run to run.
void run_in_turn(std::span<const std::size_t> tasks, Reduction& reduction) {
  const std::size_t workers = reduction.workers();
  run_each(std::min(tasks.size(), workers), workers, [&](std::size_t worker) {
    for (std::size_t i = worker; i < tasks.size(); i += workers)
      if (!reduction.run(worker, tasks[i], chunk_of(tasks[i]))) return;
  });
}

/// It goes on after a failure, since a lower task may come later.
void run_as_workers_free_up(std::span<const std::size_t> tasks, Reduction& reduction) {
  std::atomic<std::size_t> next = 0;
  run_each(std::min(tasks.size(), reduction.workers()), reduction.workers(), [&](std::size_t worker) {
    for (std::size_t i = next++; i < tasks.size(); i = next++) reduction.run(worker, tasks[i], chunk_of(tasks[i]));
  });
}

TaskRecord dealt_in_turn(std::size_t n) {
  TaskRecord record;
  record.rank_local = in_body();
  const auto step = static_cast<std::size_t>(peer_count());
  for (auto task = static_cast<std::size_t>(peer_index()); task < n; task += step) record.mine.push_back(task);
  return record;
}

TaskRecord run_on_demand(std::size_t n, Reduction& reduction) {
  if (in_body() || (peer_count() == 1 && reduction.workers() == 1)) {
    TaskRecord record = dealt_in_turn(n);
    run_in_turn(record.mine, reduction);
    return record;
  }
  using Clock = std::chrono::steady_clock;
  using Timing = std::pair<Clock::duration, std::size_t>;
  std::vector<std::vector<Timing>> by_worker(reduction.workers());
  dispatch_tasks(session().comm(), reduction.workers(), n, [&](std::size_t worker, std::size_t task) {
    const Clock::time_point start = Clock::now();
    const bool succeeded = reduction.run(worker, task, chunk_of(task));
    by_worker[worker].emplace_back(Clock::now() - start, task);
    return succeeded;
  });

  std::vector<Timing> timings;
  for (const std::vector<Timing>& some : by_worker) timings.insert(timings.end(), some.begin(), some.end());
  std::sort(timings.rbegin(), timings.rend());
  TaskRecord record;
  record.rank_local = false;
  for (const Timing& timing : timings) record.longest_first.push_back(timing.second);
  record.mine = record.longest_first;
  std::sort(record.mine.begin(), record.mine.end());
  return record;
}

TaskPlan plan_of(TaskRecord record) { return TaskPlan(std::make_shared<const TaskRecord>(std::move(record))); }

void require_usable(const TaskRecord& record) {
  if (in_body() && !record.rank_local) throw std::logic_error("shardgrad: a body used tasks that ran outside it");
}

} // namespace

const TaskRecord& TaskPlan::record() const {
  static const TaskRecord no_tasks;
  return record_ ? *record_ : no_tasks;
}

std::span<const std::size_t> TaskPlan::mine() const { return record().mine; }

TaskPlan run_tasks(std::size_t n, std::span<double> sums, ChunkBody body) {
  CollectiveCall call("an operation over tasks");
  call.compare("the number of tasks", n);
  TaskRecord record;
  reduce_sums(in_body(), sums, sums.size(), body, [&](Reduction& reduction) { record = run_on_demand(n, reduction); });
  return plan_of(std::move(record));
}

Bytes fold_tasks(std::size_t n, FoldChunk fold, Merge merge) {
  CollectiveCall call("an operation over tasks");
  call.compare("the number of tasks", n);
  Reduction reduction(in_body(), fold, merge);
  run_on_demand(n, reduction);
  return reduction.finish();
}

TaskPlan run_branches(std::size_t n, std::span<double> sums, ChunkBody body) {
  CollectiveCall call("an operation over branches");
  call.compare("the number of branches", n);
  TaskRecord record = dealt_in_turn(n);
  reduce_sums(record.rank_local, sums, sums.size(), body,
              [&](Reduction& reduction) { run_in_turn(record.mine, reduction); });
  return plan_of(std::move(record));
}

void rerun_tasks(const TaskPlan& plan, std::span<double> sums, std::size_t reduced, ChunkBody body) {
  const TaskRecord& record = plan.record();
  require_usable(record);
  reduce_sums(record.rank_local, sums, reduced, body, [&](Reduction& reduction) {
    if (record.longest_first.empty() || reduction.workers() == 1) run_in_turn(record.mine, reduction);
    else run_as_workers_free_up(record.longest_first, reduction);
  });
}

void exchange_results(const TaskPlan& plan, FunctionRef<void(std::size_t task, Bytes&)> write,
                      FunctionRef<void(std::size_t task, Reader&)> read) {
  const TaskRecord& record = plan.record();
  require_usable(record);
  if (record.rank_local || peer_count() == 1) return;
  Bytes all, one;
  for (const std::size_t task : record.mine) {
    one.clear();
    write(task, one);
    encode(all, std::array{task, one.size()});
    all.append(one.data(), one.size());
  }
  concatenate_all(all);
  for (Reader in(all.view()); !in.done();) {
    const auto [task, size] = decoded<std::array<std::size_t, 2>>(in);
    Reader result(in.take(size));
    if (!std::binary_search(record.mine.begin(), record.mine.end(), task)) read(task, result);
  }
}

} // namespace shardgrad::detail
