#pragma once

#include "exec/devices.h"
#include "exec/failure.h"
#include "exec/forest.h"
#include "transport/communicator.h"

#include <shardgrad/exec/context.h>
#include <shardgrad/exec/layout.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <vector>

namespace shardgrad::detail {

/// What one thread has produced in a stage.
struct alignas(cache_line) WorkerOutput {
  Forest results;
  Failure failure;
};

/// What stages reuse from one to the next, so that they need not allocate.
struct Workspace {
  std::vector<WorkerOutput> workers;
  Bytes message;
  std::atomic<bool> is_in_use = false;
};

/// Which elements of the shifted containers that are still being filled have yet to arrive: so many at each end.
struct LateEdges {
  Layout layout;
  std::size_t depth = 0;
};

/// The state behind a Context.
class Session {
public:
  /// Whether it was made from `argc` and `argv`, and so on every rank of the job.
  bool has_all_ranks = false;

  /// Collective: the ranks agree on the options.
  Session(Membership::Handle membership, const Options& requested);

  Communicator& comm() { return comm_; }
  const Options& options() const { return options_; }
  /// The same on every rank.
  std::size_t threads() const { return static_cast<std::size_t>(options_.threads); }
  Devices& devices() { return devices_; }
  /// Has no meaning once the communicator is settled.
  LateEdges& late_edges() { return late_edges_; }
  Workspace& workspace() { return workspace_; }

  void count_saved(std::size_t size) { saved_bytes_.fetch_add(size, std::memory_order_relaxed); }
  void print_stats() const;

private:
  Communicator comm_;
  Options options_;
  Devices devices_;
  Workspace workspace_;
  LateEdges late_edges_;
  std::atomic<std::size_t> saved_bytes_ = 0;
  std::chrono::steady_clock::time_point start_;
};

/// Null if there is no context.
Session* newest_session();
/// The newest context's session. With no context, a one-rank session of the calling thread's own, which is refused
/// with std::logic_error if a launcher started several ranks.
Session& session();

} // namespace shardgrad::detail
